package main

import "github.com/qbench/qbench/internal/server"

// table lists the rows. Quartz's threads and batch are the best of the grid in docs/bench.md.
func table() []row {
	ours := goEngine()
	oursOnMySQL := ours.on(server.MySQL)
	bulk, bulkOnMySQL := quartzWith(1000, 100), quartzWith(200, 50).on(server.MySQL)
	distant, prompt := quartzWith(20, 20), quartzWith(50, 50)
	const stock, slowed = "indexes=stock", "faults=[{at: 0s, fault: latency, delay: 2ms}]"

	simple := ours.trial("postgres-tuned", saturate)
	long := ours.trial("endurance", endure)
	long.once = true
	million := ours.trial("million-idle", steady(500, "{type: idle, triggers: 1000000}"))
	idle := &trial{name: "idle-go", db: server.Postgres, run: idleNode}

	versusQuartz := func(name, measure string, f figure, ours, quartz *trial, t target) row {
		return row{name, measure, source{ours, f}, source{quartz, f}, "Quartz", t}
	}
	throughput := func(name, measure string, ours, quartz subject, times float64) row {
		return versusQuartz(name, measure, rate, ours.trial(name, saturate), quartz.trial(name, saturate), target{atLeast, times})
	}
	lateness := func(name, measure string, perSecond int) row {
		return versusQuartz(name, measure, latenessP99, ours.trial(name, steady(perSecond)), prompt.trial(name, steady(perSecond)), target{atMost, 1})
	}
	versusSimple := func(name, measure string, t *trial) row {
		return row{name, measure, source{t, rate}, source{simple, rate}, "simple", target{atLeast, 0.5}}
	}
	alone := func(name, measure string, s source, t target) row {
		return row{name: name, measure: measure, ours: s, target: t}
	}

	return []row{
		throughput("postgres-stock", "Fires a second, PostgreSQL, stock indexes", ours.with(stock), bulk.with(stock), 20),
		versusQuartz("postgres-tuned", "Fires a second, PostgreSQL, tuned indexes", rate, simple, bulk.trial("postgres-tuned", saturate), target{atLeast, 40}),
		throughput("mysql-stock", "Fires a second, MySQL, stock indexes", oursOnMySQL.with(stock), bulkOnMySQL.with(stock), 15),
		throughput("mysql-tuned", "Fires a second, MySQL, tuned indexes", oursOnMySQL, bulkOnMySQL, 30),
		{"library", "Fires a second, the engine alone as a library",
			source{&trial{name: "library-go", db: server.Postgres, run: engineAlone}, rate},
			source{&trial{name: "library-river", db: server.Postgres, run: riverAlone}, rate}, "River", target{atLeast, 1}},
		throughput("round-trip", "Fires a second, 2 ms added to each round trip", ours.with(slowed), distant.with(slowed), 100),
		versusQuartz("cron-burst", "10,000 cron triggers due at one instant, last start, ms", worstLateness,
			ours.trial("cron-burst", cronBurst), bulk.trial("cron-burst", cronBurst), target{sooner, 20}),
		versusQuartz("highest-rate", "Highest rate with lateness p99 under 100 ms", rate,
			ours.trial("highest-rate", highestRate(30_000)), prompt.trial("highest-rate", highestRate(500)), target{atLeast, 20}),
		lateness("lateness-100", "Lateness p99 at 100 fires a second, ms", 100),
		lateness("lateness-500", "Lateness p99 at 500 fires a second, ms", 500),
		{"million", "Acquire p99 with 1,000,000 idle triggers, ms", source{million, acquireP99},
			source{ours.trial("few-idle", steady(500, "{type: idle, triggers: 10000}")), acquireP99}, "with 10,000:", target{atMost, 2}},
		versusSimple("cron", "Fires a second, cron triggers",
			ours.with(`load=[{type: cron, triggers: 100000, cron: "* * * * * ?"}]`).trial("cron", saturate)),
		versusSimple("one-shot", "Fires a second, one-shot triggers", ours.trial("one-shot", oneShotBurst)),
		versusSimple("nonconcurrent", "Fires a second, non-concurrent jobs", ours.with("load.0.nonconcurrent=true").trial("nonconcurrent", saturate)),
		{"endurance", "Endurance, fires a second in the last tenth", source{long, lastTenthRate}, source{long, firstTenthRate}, "first tenth", target{atLeast, 0.8}},
		{"endurance", "Endurance, node memory in the last tenth, MB", source{long, lastTenthMemory}, source{long, firstTenthMemory}, "first tenth", target{atMost, 1.2}},
		alone("endurance", "Endurance, most node memory, MB", source{long, peakMemory}, target{under, 100}),
		{"nodes", "Fires a second, eight nodes of 250 workers",
			source{ours.with("cluster.nodes=8", "cluster.workers=250").trial("eight-nodes", saturate), rate},
			source{ours.with("cluster.nodes=2", "cluster.workers=1000").trial("two-nodes", saturate), rate}, "two of 1,000:", target{atLeast, 0.8}},
		alone("statements", "Statements per fire at saturation", source{simple, statementsPerFire}, target{under, 0.05}),
		alone("idle", "An idle node, statements a second", source{idle, statementRate}, target{atMost, 10}),
		alone("idle", "An idle node, worst delay to start another process's trigger, ms", source{idle, worstLateness}, target{atMost, 250}),
		alone("loading", "Loading 1,000,000 triggers, s", source{million, loadingTime}, target{under, 60}),
		alone("harness", "The harness's CPU at saturation, % of the machine", source{simple, harnessCPU}, target{under, 10}),
	}
}
