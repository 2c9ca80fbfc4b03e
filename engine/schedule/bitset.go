package schedule

import "math/bits"

// bitSet is a set of numbers below noBit.
type bitSet uint64

const noBit = 64

func (s *bitSet) add(n int) { *s |= 1 << n }

func (s bitSet) has(n int) bool { return s>>n&1 != 0 }

// from returns the least member that is at least n, or noBit.
func (s bitSet) from(n int) int { return bits.TrailingZeros64(uint64(s >> n << n)) }

// below returns the set of all numbers less than n.
func below(n int) bitSet { return 1<<n - 1 }
