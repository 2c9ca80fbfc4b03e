package chaos

import (
	"context"
	"slices"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
)

var join = fault{
	kind: "join", keys: []string{"node"}, oneNode: true, impact: journal.Harmless,
	inject: func(ctx context.Context, in *injection) error {
		node := int(in.Node)
		before := in.Nodes.Status(node)
		if err := in.bringUp(node); err != nil {
			return err
		}
		took := brief(journal.Now() - in.record.From)
		switch {
		case before.Running:
			in.conclude(false, "the node was running already")
		case await(ctx, journal.Now()+in.Lease, func() bool { return in.Nodes.Status(node).Claims > before.Claims }):
			in.conclude(true, "the node checked in after %v, and began to claim", took)
		default:
			in.conclude(false, "the node made no claim within a lease")
		}
		return nil
	},
}

// StartsLate lists the nodes that must not be started before the load, because a fault has them join.
func StartsLate(specs []Spec) []int {
	var nodes []int
	for _, spec := range specs {
		if spec.Fault == "join" {
			nodes = append(nodes, int(spec.Node))
		}
	}
	return nodes
}

func validateJoins(specs []Spec, nodes int) error {
	var late []int
	for i := range specs {
		for _, node := range StartsLate(specs[i : i+1]) {
			path := field.Join(field.Item("faults", i), "node")
			if slices.Contains(late, node) {
				return field.Errorf(path, "node %d joins twice", node)
			}
			if late = append(late, node); len(late) == nodes {
				return field.Errorf(path, "every node joins late; one must run from the start")
			}
		}
	}
	return nil
}
