// Package grow appends to slices that become long within one round.
package grow

import "slices"

// Push is append, but doubles a full slice whatever its length. Past a few hundred elements
// append adds only a quarter, and so copies each element five times over.
func Push[E any](list []E, e E) []E {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, e)
}
