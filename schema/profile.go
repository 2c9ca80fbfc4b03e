package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Profile is a named set of secondary indexes.
type Profile string

const (
	// Stock is the twenty indexes of Quartz's PostgreSQL and InnoDB scripts.
	Stock Profile = "stock"
	// Tuned is only the indexes that firing or a call needs, so that each fire has fewer to update.
	Tuned Profile = "tuned"
	// None leaves only the primary keys, and on MySQL the index that a foreign key requires.
	None Profile = "none"
)

// ParseProfile reads a profile's name in any case.
func ParseProfile(text string) (Profile, error) {
	p := Profile(strings.ToLower(text))
	if p != Stock && p != Tuned && p != None {
		return "", fmt.Errorf("unknown index profile %q: use stock, tuned or none", text)
	}
	return p, nil
}

// Indexes returns the profile's indexes. Their names are empty, as names depend on the prefix.
func (p Profile) Indexes() []Index {
	var indexes []Index
	for _, known := range profileIndexes {
		if slices.Contains(known.profiles, p) {
			indexes = append(indexes, known.index())
		}
	}
	return indexes
}

type profileIndex struct {
	profiles []Profile
	suffix   string // the name after "IDX_" and the prefix
	table    Table
	columns  string // those after SCHED_NAME
}

func (p profileIndex) index() Index {
	return Index{Table: p.table, Columns: strings.Split("SCHED_NAME, "+p.columns, ", ")}
}

var (
	inStock = []Profile{Stock}
	inTuned = []Profile{Tuned}
	inBoth  = []Profile{Stock, Tuned}
)

var profileIndexes = []profileIndex{
	{inStock, "J_REQ_RECOVERY", JobDetails, "REQUESTS_RECOVERY"},
	{inBoth, "J_GRP", JobDetails, "JOB_GROUP"},

	{inTuned, "T_ST_NFT_PRIORITY", Triggers, "TRIGGER_STATE, NEXT_FIRE_TIME, PRIORITY DESC"},
	{inBoth, "T_J", Triggers, "JOB_NAME, JOB_GROUP"},
	{inStock, "T_JG", Triggers, "JOB_GROUP"},
	{inBoth, "T_C", Triggers, "CALENDAR_NAME"},
	{inBoth, "T_G", Triggers, "TRIGGER_GROUP"},
	{inStock, "T_STATE", Triggers, "TRIGGER_STATE"},
	{inStock, "T_N_STATE", Triggers, "TRIGGER_NAME, TRIGGER_GROUP, TRIGGER_STATE"},
	{inStock, "T_N_G_STATE", Triggers, "TRIGGER_GROUP, TRIGGER_STATE"},
	{inStock, "T_NEXT_FIRE_TIME", Triggers, "NEXT_FIRE_TIME"},
	{inStock, "T_NFT_ST", Triggers, "TRIGGER_STATE, NEXT_FIRE_TIME"},
	{inStock, "T_NFT_MISFIRE", Triggers, "MISFIRE_INSTR, NEXT_FIRE_TIME"},
	{inStock, "T_NFT_ST_MISFIRE", Triggers, "MISFIRE_INSTR, NEXT_FIRE_TIME, TRIGGER_STATE"},
	{inStock, "T_NFT_ST_MISFIRE_GRP", Triggers, "MISFIRE_INSTR, NEXT_FIRE_TIME, TRIGGER_GROUP, TRIGGER_STATE"},

	{inStock, "FT_TRIG_INST_NAME", FiredTriggers, "INSTANCE_NAME"},
	{inStock, "FT_INST_JOB_REQ_RCVRY", FiredTriggers, "INSTANCE_NAME, REQUESTS_RECOVERY"},
	{inBoth, "FT_J_G", FiredTriggers, "JOB_NAME, JOB_GROUP"},
	{inStock, "FT_JG", FiredTriggers, "JOB_GROUP"},
	{inStock, "FT_T_G", FiredTriggers, "TRIGGER_NAME, TRIGGER_GROUP"},
	{inStock, "FT_TG", FiredTriggers, "TRIGGER_GROUP"},
}
