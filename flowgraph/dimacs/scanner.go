package dimacs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SyntaxError says which line of the input is malformed, and how.
type SyntaxError struct {
	Line    int // from 1
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

const (
	readSize = 64 << 10
	maxLine  = 1 << 20
)

// lineKind is a line's first letter in lower case, or one of the constants.
type lineKind byte

const (
	endOfRound lineKind = iota + 1
	endOfInput
)

// scanner splits the input into lines and words. It keeps the first error, so
// that a caller can take a whole line apart before it checks.
type scanner struct {
	lines *bufio.Scanner
	line  int
	kind  lineKind
	text  []byte // of the line
	at    int    // how much of text has been taken
	err   error
}

func newScanner(r io.Reader) scanner {
	lines := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, readSize), unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, readSize), maxLine)
	return scanner{lines: lines}
}

// scan moves to the next p, n, a, r or x line. It reports false at the end of a
// round, at the end of the input, and after an error.
func (s *scanner) scan() bool {
	for s.err == nil && s.kind != endOfInput {
		s.line++
		if !s.lines.Scan() {
			s.kind = endOfInput
			if err := s.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
				s.err = &SyntaxError{Line: s.line, Problem: fmt.Sprintf("longer than %d bytes", maxLine)}
			} else {
				s.err = err
			}
			break
		}
		s.text, s.at = s.lines.Bytes(), 0
		first := s.word()
		if len(first) == 0 {
			continue
		}
		const lowerCase = 'a' - 'A'
		switch s.kind = lineKind(first[0] | lowerCase); s.kind {
		case 'c':
			if len(first) == 1 && s.endsRound() {
				return false
			}
			continue
		case 'a', 'n', 'r', 'x', 'p':
			if len(first) == 1 {
				return true
			}
		default:
		}
		s.failf("a line starts with c, p, n, a, r or x, not %.20q", first)
	}
	return false
}

// endsRound reports whether the comment is nothing but EOI or EOS.
func (s *scanner) endsRound() bool {
	switch text := bytes.TrimSpace(s.text[s.at:]); {
	case is(text, "EOI"):
		s.kind = endOfRound
	case is(text, "EOS"):
		s.kind = endOfInput
	default:
		return false
	}
	return true
}

func is(word []byte, keyword string) bool { return bytes.EqualFold(word, []byte(keyword)) }

func blank(c byte) bool { return c == ' ' || c == '\t' }

// word takes the next word, which is empty at the end of the line.
func (s *scanner) word() []byte {
	text, i := s.text, s.at
	for i < len(text) && blank(text[i]) {
		i++
	}
	start := i
	for i < len(text) && !blank(text[i]) {
		i++
	}
	s.at = i
	return text[start:i]
}

// number takes the next word as an integer. Nearly all are one blank and a few
// digits, which it reads in a single pass.
func (s *scanner) number(what string) int64 {
	const safeDigits = 18
	text, start := s.text, s.at+1
	n, i := int64(0), start
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = 10*n + int64(text[i]-'0')
	}
	if i == start || i-start > safeDigits || i < len(text) && !blank(text[i]) {
		return s.unusualNumber(what)
	}
	s.at = i
	return n
}

func (s *scanner) unusualNumber(what string) int64 {
	word := s.word()
	n, err := strconv.ParseInt(string(word), 10, 64)
	switch {
	case len(word) == 0:
		s.failf("the %s is missing", what)
	case errors.Is(err, strconv.ErrRange):
		s.failf("the %s %.30q overflows 64 bits", what, word)
	case err != nil:
		s.failf("the %s %.30q is not an integer", what, word)
	}
	return n
}

func (s *scanner) failf(format string, args ...any) {
	s.fail(s.lines.Err()) // a read that fails can leave half a line
	s.fail(&SyntaxError{Line: s.line, Problem: fmt.Sprintf(format, args...)})
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
