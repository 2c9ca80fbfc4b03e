package quartzconfig

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// resolver fills ${name} and ${name:default} from the environment, and then from other keys.
type resolver struct {
	entries map[string]entry
	env     map[string]string
	budget  int
	// missing is the first placeholder of the current value that could not be filled.
	missing string
	// external tells that the current value took a variable or a default.
	external bool
}

func newResolver(entries []entry, env map[string]string) *resolver {
	r := &resolver{entries: map[string]entry{}, env: env, budget: expansionBudget}
	for _, e := range entries {
		r.entries[relaxed(e.Key)] = e
	}
	return r
}

// buildToken is a value that Maven fills in when it packages the application.
var buildToken = regexp.MustCompile(`^@([\w.-]+)@$`)

func (r *resolver) resolve(e entry) (Setting, error) {
	r.missing, r.external = "", e.Line == 0
	written := trim(e.text)
	value := trim(r.expand(buildToken.ReplaceAllString(written, "$${$1}"), nil))
	if r.budget < 0 {
		return Setting{}, fmt.Errorf("%s: placeholders expand beyond the limit of %d MiB or %d levels", e.Origin, expansionBudget>>20, maxDepth)
	}
	s := Setting{Origin: e.Origin, State: Known, Value: value, Missing: r.missing, Substituted: value != written, External: r.external}
	if s.Missing != "" {
		s.State = Unknown
	}
	return s, nil
}

// expand is given the names that are being expanded, so that it can end a circle.
func (r *resolver) expand(text string, open []string) string {
	if r.budget -= len(text) + stepCost; r.budget < 0 || len(open) > maxDepth {
		r.budget = -1
		return ""
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		end := outsideBraces(rest, '}')
		if !found || end < 0 {
			return out.String() + text
		}
		out.WriteString(before)
		out.WriteString(r.fill(rest[:end], open))
		text = rest[end+1:]
	}
}

func (r *resolver) fill(placeholder string, open []string) string {
	name, colon := placeholder, outsideBraces(placeholder, ':')
	if colon >= 0 {
		name = placeholder[:colon]
	}
	name = r.expand(name, append(open, ""))
	if text, ok := r.lookup(name); ok && !slices.Contains(open, name) {
		return r.expand(text, append(open, name))
	}
	if colon >= 0 {
		r.external = true
		return r.expand(placeholder[colon+1:], append(open, ""))
	}
	r.missing = cmp.Or(r.missing, "${"+name+"}")
	return "${" + name + "}"
}

func (r *resolver) lookup(name string) (string, bool) {
	variable := strings.ToUpper(strings.ReplaceAll(name, ".", "_"))
	for _, spelling := range []string{name, strings.ReplaceAll(variable, "-", ""), strings.ReplaceAll(variable, "-", "_")} {
		if value, ok := r.env[spelling]; ok {
			r.external = true
			return value, true
		}
	}
	e, ok := r.entries[relaxed(name)]
	// Spring finds a key by any spelling, but does not take ${PORT} for the key port.
	return e.text, ok && (name != variable || name == e.Key)
}

// outsideBraces returns the position of the first wanted byte that no {} encloses, or -1.
func outsideBraces(text string, wanted byte) int {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == wanted && depth == 0:
			return i
		case text[i] == '{':
			depth++
		case text[i] == '}':
			depth--
		}
	}
	return -1
}

// trim is Java's String.trim, which Quartz applies to every value.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }
