package field

import (
	"fmt"
	"strings"
)

// Suggest returns the end of a message about a mistyped word: the closest choice, or else all of them.
func Suggest(word string, choices []string) string {
	if best := Closest(word, choices); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "choose from " + strings.Join(choices, ", ")
}

// Closest returns the choice that a mistyped word was meant to be, or "" if none is near.
func Closest(word string, choices []string) string {
	best, bestDistance := "", min(len(word)/3+1, 3)+1
	for _, choice := range choices {
		if len(word) > 2*len(choice)+2 {
			continue
		}
		if d := editDistance(strings.ToLower(word), strings.ToLower(choice)); d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
