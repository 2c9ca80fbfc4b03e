package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // for hosts and images that have no zone database
)

// LoadZone returns the zone with the given Java id: an IANA name such as
// Europe/Berlin, an offset such as GMT+08:00 or GMT+8 (both east of Greenwich),
// or one of Java's three-letter ids. The empty id is UTC. An unknown id is an
// error, where Java would silently use GMT.
func LoadZone(javaID string) (*time.Location, error) {
	z, err := loadZone(javaID)
	if err != nil {
		return nil, err
	}
	return z.location, nil
}

var zones sync.Map // Java id to *zone

func loadZone(id string) (*zone, error) {
	if cached, ok := zones.Load(id); ok {
		return cached.(*zone), nil
	}
	location, ok := locate(zoneID(id))
	if !ok {
		return nil, fmt.Errorf("unknown time zone %q: use a name such as Europe/Berlin or an offset such as GMT+08:00", id)
	}
	z := newZone(location)
	zones.Store(id, z)
	return z, nil
}

// zoneID spells out UTC, because Java reads a missing id as the JVM's own zone.
func zoneID(id string) string { return cmp.Or(id, "UTC") }

var (
	offsetID = regexp.MustCompile(`^GMT([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?$`)
	// regionID keeps out files such as "localtime" that lie among a host's zones.
	regionID = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
)

func locate(id string) (*time.Location, bool) {
	if parts := offsetID.FindStringSubmatch(id); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])
		minutes, _ := strconv.Atoi(parts[1] + "0" + parts[3])
		return time.FixedZone(id, hours*3600+minutes*60), true
	}
	// "Local" would differ from node to node.
	if id == "Local" || !regionID.MatchString(id) {
		return nil, false
	}
	location, err := time.LoadLocation(cmp.Or(javaShortIDs[id], id))
	return location, err == nil
}

// javaShortIDs holds Java's three-letter ids that are not IANA names too.
var javaShortIDs = map[string]string{
	"ACT": "Australia/Darwin",
	"AET": "Australia/Sydney",
	"AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo",
	"AST": "America/Anchorage",
	"BET": "America/Sao_Paulo",
	"BST": "Asia/Dhaka",
	"CAT": "Africa/Harare",
	"CNT": "America/St_Johns",
	"CST": "America/Chicago",
	"CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", //nolint:misspell // European Central Time
	"IET": "America/Indiana/Indianapolis",
	"IST": "Asia/Kolkata",
	"JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia",
	"NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland",
	"PLT": "Asia/Karachi",
	"PNT": "America/Phoenix",
	"PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles",
	"SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh",
}
