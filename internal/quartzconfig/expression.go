package quartzconfig

import (
	"regexp"
	"slices"
)

var expressionToken = regexp.MustCompile(profilePattern + `|\S`)

// expression evaluates names joined by !, &, | and parentheses. Spring refuses to rank & against |.
type expression struct {
	tokens, profiles []string
	malformed        bool
}

func (e *expression) take(token string) bool {
	if len(e.tokens) == 0 || e.tokens[0] != token {
		return false
	}
	e.tokens = e.tokens[1:]
	return true
}

func (e *expression) chain(depth int) bool {
	value, joined := e.operand(depth), false
	for e.take("&") {
		value, joined = e.operand(depth) && value, true
	}
	for !joined && e.take("|") {
		value = e.operand(depth) || value
	}
	return value
}

func (e *expression) operand(depth int) bool {
	switch {
	case len(e.tokens) == 0 || depth > maxDepth:
	case e.take("!"):
		return !e.operand(depth + 1)
	case e.take("("):
		if value := e.chain(depth + 1); e.take(")") {
			return value
		}
	case profileName.MatchString(e.tokens[0]):
		name := e.tokens[0]
		return e.take(name) && slices.Contains(e.profiles, name)
	}
	e.malformed = true
	return false
}
