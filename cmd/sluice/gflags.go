package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// flagfile is the flag that names a file of more flags.
const flagfile = "flagfile"

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	// separator ends a flag's name in a file.
	separator = regexp.MustCompile(`\s*=\s*|\s+`)
	// truths has gflags' spellings that pflag lacks.
	truths = map[string]string{"yes": "true", "y": "true", "no": "false", "n": "false"}
)

// setting is one use of a flag.
type setting struct{ name, value string }

// parseGflags sets flags from arguments as Firmament spells them: one dash or two,
// "=" or a space before the value, "no" before a switch to turn it off, and "-"
// and "_" alike in names. Flag files are read first, so the other arguments
// override them wherever they stand.
func parseGflags(flags *pflag.FlagSet, args []string) error {
	var direct []setting
	for len(args) > 0 {
		s, rest, err := nextSetting(flags, args)
		if err != nil {
			return err
		}
		if s.name != flagfile {
			direct = append(direct, s)
		} else if err := readFlagfile(flags, s.value, nil); err != nil {
			return err
		}
		args = rest
	}
	for _, s := range direct {
		if err := flags.Set(s.name, s.value); err != nil {
			return err
		}
	}
	return nil
}

// nextSetting takes one flag, with its value, from the front of args.
func nextSetting(flags *pflag.FlagSet, args []string) (s setting, rest []string, err error) {
	word, value, hasValue := strings.Cut(args[0], "=")
	name, isFlag := strings.CutPrefix(word, "-")
	if !isFlag {
		return s, nil, fmt.Errorf("%q is not a flag", args[0])
	}
	name, rest = strings.TrimPrefix(name, "-"), args[1:]

	flag := lookup(flags, name)
	if positive, ok := strings.CutPrefix(name, "no"); ok && flag == nil && !hasValue {
		if flag := lookup(flags, positive); isSwitch(flag) {
			return setting{flag.Name, "false"}, rest, nil
		}
	}
	switch {
	case flag == nil:
		return s, nil, fmt.Errorf("unknown flag %q", word)
	case isSwitch(flag):
		return setting{flag.Name, cmp.Or(truths[strings.ToLower(value)], value, "true")}, rest, nil
	case hasValue:
		return setting{flag.Name, value}, rest, nil
	case len(rest) == 0:
		return s, nil, fmt.Errorf("flag %q needs a value", word)
	default:
		return setting{flag.Name, rest[0]}, rest[1:], nil
	}
}

func lookup(flags *pflag.FlagSet, name string) *pflag.Flag {
	flag := cmp.Or(flags.Lookup(strings.ReplaceAll(name, "_", "-")), flags.Lookup(strings.ReplaceAll(name, "-", "_")))
	if flag == nil && len(name) == 1 {
		return flags.ShorthandLookup(name)
	}
	return flag
}

func isSwitch(flag *pflag.Flag) bool { return flag != nil && flag.Value.Type() == "bool" }

// readFlagfile applies a file's lines in order. The files in outer include it.
func readFlagfile(flags *pflag.FlagSet, path string, outer []string) error {
	if slices.Contains(outer, path) {
		return fmt.Errorf("flag file %q includes itself", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--%s: %w", flagfile, err)
	}
	const byteOrderMark = "\uFEFF"
	for i, line := range strings.Split(strings.TrimPrefix(string(data), byteOrderMark), "\n") {
		if err := applyLine(flags, line, append(outer, path)); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return nil
}

func applyLine(flags *pflag.FlagSet, line string, files []string) error {
	line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
	if line == "" {
		return nil
	}
	s, _, err := nextSetting(flags, []string{strings.Join(separator.Split(line, 2), "=")})
	switch {
	case err != nil:
		return err
	case s.name == flagfile:
		return readFlagfile(flags, s.value, files)
	default:
		return flags.Set(s.name, s.value)
	}
}
