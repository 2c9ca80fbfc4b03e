package compare

import (
	"math"
	"slices"
	"testing"
)

// For five against five, tables of the Mann-Whitney test give a critical U of 4 at a two-sided 10%.
func TestShiftIntervalLeavesOutFourPairsAtEachEnd(t *testing.T) {
	got := shiftInterval([]float64{0, 1, 2, 3, 4}, []float64{10, 20, 30, 40, 50})
	if got == nil || *got != (Interval{10, 46}) {
		t.Errorf("got %v", got)
	}
	if got := shiftInterval([]float64{1, 2}, []float64{3, 4}); got != nil {
		t.Errorf("two repeats gave %v", got)
	}
}

func TestSmallestPValue(t *testing.T) {
	if got := pAtOverlap(5, 5, 0); math.Abs(got-2.0/252) > 1e-9 {
		t.Errorf("got %v", got)
	}
	for figures, want := range map[float64]int{1: 5, 4: 5, 8: 6, 20: 6, 24: 7, 120: 8} {
		if got := repeatsNeeded(falseAlarms / figures); got != want {
			t.Errorf("%v figures need %d repeats, want %d", figures, got, want)
		}
	}
}

func TestOneOddValueAmongTiesIsNotSignificant(t *testing.T) {
	for _, odd := range []float64{99, 101} {
		for _, sizes := range [][2]int{{5, 10}, {10, 5}, {7, 7}} {
			a, b := slices.Repeat([]float64{100}, sizes[0]), slices.Repeat([]float64{100}, sizes[1])
			if b[0] = odd; pValue(a, b) < 0.3 || pValue(a, b) > 1 {
				t.Errorf("%v and %v: p is %v", a, b, pValue(a, b))
			}
		}
	}
}
