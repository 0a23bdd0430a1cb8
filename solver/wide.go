package solver

import "math/bits"

// wide is a signed 128-bit sum. A pseudoflow may cost far more than 64 bits
// hold on its way to an optimum that fits.
type wide struct{ hi, lo uint64 }

func (w *wide) addProduct(a, b int64) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	hi -= uint64(a>>63&b + b>>63&a) // from the unsigned product to the signed
	var carry uint64
	w.lo, carry = bits.Add64(w.lo, lo, 0)
	w.hi += hi + carry
}

// unscaled returns w/scale, and whether that fits.
func (w *wide) unscaled() (int64, bool) {
	q := int64(w.lo>>scaleBits | w.hi<<(64-scaleBits))
	return q, int64(w.hi)>>scaleBits == q>>63
}
