package engine

import "cmp"

// DefaultGroup is the group of a [Key] that names none.
const DefaultGroup = "DEFAULT"

// Key identifies a job or a trigger. An empty Group means [DefaultGroup].
type Key struct{ Name, Group string }

// String returns "group.name", as Quartz prints a key.
func (k Key) String() string { return k.Group + "." + k.Name }

// Compare orders keys by name, then group.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Name, other.Name), cmp.Compare(k.Group, other.Group))
}

func (k Key) grouped() Key { return Key{k.Name, cmp.Or(k.Group, DefaultGroup)} }

// Data is a job's or a trigger's data map. It is stored as Java Properties text.
type Data map[string]string

// Job is work that triggers can start.
type Job struct {
	Key Key
	// Type selects the function in [Config.Jobs]. Quartz keeps the class name here.
	Type        string
	Description string
	Data        Data
	// RawData holds stored bytes that are not Properties text, such as a Java-serialized map.
	// When set it is stored as it is, and Data must be empty.
	RawData []byte
	// Durable keeps the job when it has no trigger left.
	Durable bool
	// Nonconcurrent allows one run at a time in the whole cluster, whichever trigger fires.
	Nonconcurrent bool
	// PersistData stores what a run changes in Fire.Job.Data.
	// Without Nonconcurrent, the run that ends last wins.
	PersistData bool
	// NoRecovery drops a run that its node could not finish, instead of running it again.
	NoRecovery bool
}
