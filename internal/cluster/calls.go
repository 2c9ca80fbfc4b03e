package cluster

import "github.com/qbench/qbench/internal/node"

// Call hands an API call to the next node that can take it, and reports false if none can.
func (c *Cluster) Call(command node.Command) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for range c.slots {
		c.nextCaller = (c.nextCaller + 1) % len(c.slots)
		p := c.slots[c.nextCaller].latest()
		if p.running() && !p.frozen.Load() && p.exit() == "" && p.send(command) == nil {
			p.calls.Add(1)
			return true
		}
	}
	return false
}

// CallsPending reports whether a running node has yet to finish an API call.
func (c *Cluster) CallsPending() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.slots {
		if p := c.slots[i].latest(); p.running() && p.follower.current().returns < p.calls.Load() {
			return true
		}
	}
	return false
}
