package store

import (
	"cmp"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/properties"
)

// jobRow is a row of JOB_DETAILS. Its data is kept as stored until someone needs it.
type jobRow struct {
	engine.Job
	data []byte
}

const jobColumns = "t.JOB_NAME, t.JOB_GROUP, t.DESCRIPTION, t.JOB_CLASS_NAME, " +
	"t.IS_DURABLE, t.IS_NONCONCURRENT, t.IS_UPDATE_DATA, t.REQUESTS_RECOVERY, t.JOB_DATA"

func readJob(r *dialect.Row) *jobRow {
	return &jobRow{
		Key: readKey(r), Description: r.Text(), Type: r.Text(),
		Durable: r.Bool(), Nonconcurrent: r.Bool(), PersistData: r.Bool(), NoRecovery: !r.Bool(),
		data: r.Bytes(),
	}
}

func newJobRow(job engine.Job) *jobRow {
	return &jobRow{Job: job, data: encodeData(job.Data, job.RawData)}
}

// job returns a copy that shares nothing with the row.
func (j *jobRow) job() engine.Job {
	job := j.Job
	job.Data, job.RawData = decodeData(j.data)
	return job
}

func jobKeys(jobs []*jobRow) []engine.Key {
	return each(jobs, func(j *jobRow) engine.Key { return j.Key })
}

func jobRows(jobs []*jobRow) rows {
	return byJob(schema.JobDetails, jobKeys(jobs)).with(
		optionalTexts("DESCRIPTION", each(jobs, func(j *jobRow) string { return j.Description })),
		texts("JOB_CLASS_NAME", each(jobs, func(j *jobRow) string { return j.Type })),
		bools("IS_DURABLE", each(jobs, func(j *jobRow) bool { return j.Durable })),
		bools("IS_NONCONCURRENT", each(jobs, func(j *jobRow) bool { return j.Nonconcurrent })),
		bools("IS_UPDATE_DATA", each(jobs, func(j *jobRow) bool { return j.PersistData })),
		bools("REQUESTS_RECOVERY", each(jobs, func(j *jobRow) bool { return !j.NoRecovery })),
		blobs("JOB_DATA", each(jobs, func(j *jobRow) []byte { return j.data })),
	)
}

// findJobs fills into with the jobs that exist, under the key that was asked for.
// Under a case-insensitive collation, a row's own key may differ from it.
func (t *tx) findJobs(name string, keys []engine.Key, lock dialect.Lock, into map[engine.Key]*jobRow) {
	keys = lockOrder(keys)
	t.find(lookup{name: name, keys: byJob(schema.JobDetails, keys), columns: jobColumns, lock: lock},
		func(i int, r *dialect.Row) { into[keys[i]] = readJob(r) })
}

func encodeData(data engine.Data, raw []byte) []byte {
	if len(raw) > 0 {
		return raw
	}
	return properties.Encode(data)
}

// decodeData returns stored bytes as a map, or else as they are.
func decodeData(stored []byte) (engine.Data, []byte) {
	data, err := properties.Decode(stored)
	if err != nil {
		return nil, append([]byte(nil), stored...)
	}
	return data, nil
}

func (db *database) checkJob(job *jobRow) error {
	return cmp.Or(
		db.checkKey(schema.JobDetails, "JOB", job.Key),
		db.checkText(schema.JobDetails, "JOB_CLASS_NAME", job.Type),
		db.checkText(schema.JobDetails, "DESCRIPTION", job.Description),
		db.checkData(schema.JobDetails, job.Data, len(job.data)),
	)
}
