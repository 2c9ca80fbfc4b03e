package chaos

import (
	"fmt"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/rs/zerolog"
)

// Network puts a toxiproxy between each node and the database. It listens on loopback only.
//
// Each proxy keeps one chain of toxics for life, and faults only change the line that they consult:
// adding or removing a toxic waits on every connection, and deadlocks on one whose node has just died.
type Network struct {
	proxies []*toxiproxy.Proxy
	lines   []*line
}

// NewNetwork starts a proxy to upstream, a host and port, for each of the nodes.
func NewNetwork(upstream string, nodes int) (*Network, error) {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	n := &Network{}
	for node := 1; node <= nodes; node++ {
		proxy, line := toxiproxy.NewProxy(server, fmt.Sprint("node-", node), "127.0.0.1:0", upstream), newLine()
		n.proxies, n.lines = append(n.proxies, proxy), append(n.lines, line)
		if err := startProxy(proxy, line); err != nil {
			n.Close()
			return nil, fmt.Errorf("start the proxy for node %d: %w", node, err)
		}
	}
	return n, nil
}

func startProxy(proxy *toxiproxy.Proxy, line *line) error {
	for _, direction := range []stream.Direction{stream.Upstream, stream.Downstream} {
		for _, name := range []string{shaperName, "latency", gateName} {
			added, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q}`, name, direction)))
			if err != nil {
				return err
			}
			switch toxic := added.Toxic.(type) {
			case *shaper:
				*toxic = shaper{line, direction}
			case *gate:
				*toxic = gate{line, direction}
			}
		}
	}
	return proxy.Start()
}

// Address returns the host and port at which a node, counting from 1, must connect.
func (n *Network) Address(node int) string { return n.proxies[node-1].Listen }

// Close ends every connection and stops listening. It may be called again.
func (n *Network) Close() {
	for i, proxy := range n.proxies {
		n.lines[i].close()
		proxy.Stop()
	}
}

// disturb puts a disturbance on each victim's line while during runs.
func (in *injection) disturb(prototype disturbance, during func()) traffic {
	var placed []*disturbance
	victims := in.victims()
	for _, node := range victims {
		d := prototype
		placed = append(placed, &d)
		in.Network.lines[node-1].add(&d)
	}
	during()
	var total traffic
	for i, node := range victims {
		total.add(in.Network.lines[node-1].remove(placed[i]))
	}
	return total
}
