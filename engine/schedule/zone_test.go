package schedule

import (
	"testing"
	"time"
)

func TestLoadZone(t *testing.T) {
	for id, want := range map[string]string{
		"": "Z", "UTC": "Z", "GMT": "Z", "GMT+8": "+08:00", "GMT+08:00": "+08:00", "GMT+0530": "+05:30", "GMT+230": "+02:30",
		"GMT-0:30": "-00:30", "GMT-12": "-12:00", "Etc/GMT+8": "-08:00", "PST": "-07:00", "EST": "-05:00", "CTT": "+08:00",
		"BST": "+06:00", "Asia/Calcutta": "+05:30", "America/Port-au-Prince": "-04:00", "America/Argentina/Buenos_Aires": "-03:00",
	} {
		if got := at("2025-07-01T00:00:00Z").In(must(LoadZone(id))).Format("Z07:00"); got != want {
			t.Errorf("%q is at %s in July, want %s", id, got, want)
		}
	}
	for id := range javaShortIDs {
		if _, err := LoadZone(id); err != nil {
			t.Error(err)
		}
	}
	for _, id := range []string{"Local", "localtime", "GMT+24", "GMT+08:60", "UTC+8", "+08:00", "Europe", "Europe/Atlantis", "../UTC"} {
		_, err := LoadZone(id)
		wantError(t, err, "unknown time zone")
	}
}

func TestZoneTableAgreesWithTheTimePackage(t *testing.T) {
	for _, id := range append([]string{"Africa/Casablanca", "Europe/Dublin", "Pacific/Apia", "Asia/Shanghai"}, testZones...) {
		z := must(loadZone(id))
		for _, year := range []int{1969, 2006, 2024, 2036, 2086, 2498, 2898, 9996} {
			start := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
			for day := range 4 * 365 {
				t0 := start.AddDate(0, 0, day).UnixMilli()
				end := min(z.periodAt(t0).end, lastInstant)
				for _, ms := range []int64{t0, end - 1, end} {
					if got, want := utc(z.wall(ms)), wallOf(utc(ms), z.location); !got.Equal(want) {
						t.Fatalf("%s at %v shows %v, want %v", id, utc(ms), got, want)
					}
				}
			}
		}
	}
}
