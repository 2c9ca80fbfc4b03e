package engine

import (
	"context"
	"fmt"
	"maps"

	"github.com/qbench/qbench/engine/schedule"
)

// Task is a recurring job in one piece: Name is its job's and its trigger's name, and its job type.
type Task struct {
	Name string
	// Schedule must not end after a count of fires, as that would need a [Trigger.Start].
	Schedule schedule.Schedule
	Do       JobFunc
	// Nonconcurrent is as in [Job].
	Nonconcurrent bool
}

// Run is the short way to a cluster of recurring jobs: [New], [Client.Declare] for each task, and [Scheduler.Run].
func Run(ctx context.Context, store Store, config Config, tasks ...Task) error {
	jobs := make(map[string]JobFunc, len(config.Jobs)+len(tasks))
	maps.Copy(jobs, config.Jobs)
	for _, task := range tasks {
		if _, taken := jobs[task.Name]; taken {
			return fmt.Errorf("%w task %q: another task or job type has its name", ErrInvalid, task.Name)
		}
		jobs[task.Name] = task.Do
	}
	config.Jobs = jobs
	scheduler, err := New(store, config)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		job := Job{Key: Key{Name: task.Name}, Type: task.Name, Nonconcurrent: task.Nonconcurrent}
		if err := scheduler.Declare(ctx, job, Trigger{Schedule: task.Schedule}); err != nil {
			scheduler.member.Close()
			return err
		}
	}
	return scheduler.Run(ctx)
}
