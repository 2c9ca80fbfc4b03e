package quartzconfig

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	schedulerPrefix = quartzPrefix + "scheduler."
	threadsPrefix   = quartzPrefix + "threadPool."
	storePrefix     = quartzPrefix + "jobStore."
	poolsPrefix     = quartzPrefix + "dataSource."
)

// Run is the user's configuration, made safe to start a node with.
type Run struct {
	// Properties holds org.quartz.* keys for a JobStoreTX, without a data source or a table prefix.
	Properties map[string]string
	Pool       Pool
	// Notes has a sentence for each thing that was replaced, left out or assumed. It holds no secret.
	Notes []string
}

// Why a key is left out.
const (
	ownDatabase = "qbench supplies the database's address, driver, credentials and table prefix"
	ownCode     = "qbench loads no plug-ins, listeners or classes of the application, and gives it no context"
	noNetwork   = "a node opens no management port, and uses no JNDI, JTA, JMX or RMI"
	ignored     = "Quartz ignores a key that it does not know there"
	unusedPool  = "the job store does not use that data source"
	springOnly  = "qbench creates the tables, and starts and stops the scheduler, itself"
)

// builder takes each setting out of its copy of the configuration as it decides on it.
type builder struct {
	Config
	run     Run
	leftOut map[string][]string
	// err is the first problem found.
	err error
}

// ForRun keeps every setting that bears on scheduling, mistakes included, and takes out whatever would reach
// another system or load the application's code.
func (c *Config) ForRun() (Run, error) {
	b := &builder{Config: *c, run: Run{Properties: map[string]string{}}, leftOut: map[string][]string{}}
	b.quartz, b.spring, b.notes = map[string]Setting{}, maps.Clone(c.spring), slices.Clone(c.notes)
	for _, key := range under(c.quartz, "") {
		b.quartz[setterSpelling(key)] = c.quartz[key]
	}
	store := b.chooseStore()
	if b.err != nil {
		return Run{}, b.err
	}
	b.checkClasses()
	b.choosePool(store)
	if store.managed {
		b.unmanage()
	}
	b.applySpring(store)
	b.keepIDsApart()
	for _, key := range under(b.quartz, "") {
		b.keepOrLeaveOut(key)
	}
	if b.err != nil {
		return Run{}, b.err
	}
	for _, reason := range slices.Sorted(maps.Keys(b.leftOut)) {
		names := slices.Compact(slices.Sorted(slices.Values(b.leftOut[reason])))
		b.notef("The run leaves out %s, because %s.", strings.Join(names, ", "), reason)
	}
	b.run.Notes = b.notes
	return b.run, nil
}

var setterKey = regexp.MustCompile(`^org\.quartz\.(?:jobStore|jobStore\.lockHandler|threadPool)\.([A-Z][a-z][^.]*)$`)

// setterSpelling turns TablePrefix into tablePrefix, as Quartz calls the same setter for both.
func setterSpelling(key string) string {
	match := setterKey.FindStringSubmatch(key)
	if match == nil || match[1] == "Class" {
		return key
	}
	return strings.TrimSuffix(key, match[1]) + lowerFirst(match[1])
}

func lowerFirst(name string) string {
	first := min(1, len(name))
	return strings.ToLower(name[:first]) + name[first:]
}

var schedulerKeys = strings.Fields(`instanceName instanceId threadName idleWaitTime dbFailureRetryInterval
	batchTriggerAcquisitionMaxCount batchTriggerAcquisitionFireAheadTimeWindow makeSchedulerThreadDaemon
	threadsInheritContextClassLoaderOfInitializer interruptJobsOnShutdown interruptJobsOnShutdownWithWait`)

var (
	codeKey    = regexp.MustCompile(`^org\.quartz\.(plugin|jobListener|triggerListener|context|threadExecutor|scheduler\.(jobFactory|classLoadHelper|instanceIdGenerator))\.|\.driverDelegateInitString$`)
	networkKey = regexp.MustCompile(`^org\.quartz\.(management|scheduler\.(rmi\.|jmx\.|userTransactionURL|wrapJobExecutionInUserTransaction))`)
	placeKey   = regexp.MustCompile(`^org\.quartz\.jobStore\.(dataSource|(lockHandler\.)?tablePrefix)$`)
	privateKey = regexp.MustCompile(`(?i)passw|pwd|secret|credential|token|ur[il]s?$`)
	address    = regexp.MustCompile(`jdbc:|://`)
)

func (b *builder) keepOrLeaveOut(key string) {
	s := b.quartz[key]
	name, isScheduler := strings.CutPrefix(key, schedulerPrefix)
	switch {
	case codeKey.MatchString(key):
		b.leaveOut(s, ownCode)
	case networkKey.MatchString(key):
		b.leaveOut(s, noNetwork)
	case placeKey.MatchString(key):
		b.leaveOut(s, ownDatabase)
	case strings.HasPrefix(key, poolsPrefix):
		b.leaveOut(s, unusedPool)
	case isScheduler && slices.Contains(schedulerKeys, name):
		b.keep(key, s)
	case !strings.HasPrefix(key, storePrefix) && !strings.HasPrefix(key, threadsPrefix):
		b.leaveOut(s, ignored)
	case privateKey.MatchString(key) || address.MatchString(s.Value):
		b.run.Properties[key] = ""
		b.notef("%s is passed without its value, which may be a secret or an address.", s.Origin)
	case strings.HasSuffix(key, "SQL") && b.value(s) != "" && !strings.Contains(s.Value, "{0}"):
		b.leaveOut(s, "a statement without {0} for the table prefix would use the application's own tables")
	default:
		b.keep(key, s)
	}
}

func (b *builder) keep(key string, s Setting) {
	b.run.Properties[key] = b.value(s)
	if strings.ContainsFunc(s.Value, func(r rune) bool { return r > unicode.MaxASCII }) {
		b.notef("%s has characters outside ASCII; like Java, qbench reads a .properties file as ISO-8859-1.", s.Origin)
	} else if hint := quotesHint(s); hint != "" {
		b.notef("%s is passed as it is written%s.", s.Origin, hint)
	}
}

func quotesHint(s Setting) string {
	if strings.HasPrefix(s.Value, `"`) || strings.HasPrefix(s.Value, "'") {
		return " (its quotes are part of the value)"
	}
	return ""
}

// applySpring adds what Spring's SchedulerFactoryBean does.
func (b *builder) applySpring(store store) {
	const nameKey, countKey = schedulerPrefix + "instanceName", threadsPrefix + "threadCount"
	if name := take(b.spring, bootPrefix+"schedulername"); name.Value != "" {
		b.quartz[nameKey] = name
	} else if b.boot {
		b.assume(nameKey, "quartzScheduler", "Spring Boot's default")
	}
	if b.boot || store.spring {
		b.assume(countKey, "10", "Spring's default")
	} else if b.quartz[countKey].State == Unset {
		b.notef("%s is not set, and Quartz does not start without it.", countKey)
	}
	for _, name := range under(b.spring, bootPrefix) {
		b.leaveOut(b.spring[bootPrefix+name], springOnly)
	}
}

// keepIDsApart replaces a rule that gives each machine its own id, since all nodes of a run share one machine.
func (b *builder) keepIDsApart() {
	const idKey = schedulerPrefix + "instanceId"
	id, generator := b.quartz[idKey], take(b.quartz, schedulerPrefix+"instanceIdGenerator.class")
	switch {
	case id.State == Unknown:
		b.fail(fmt.Errorf("%w; AUTO stands for an id that differs on each node", id.known()))
	case id.Value == "SYS_PROP":
		b.set(idKey, "AUTO")
		b.notef("%s is AUTO in the run, in place of SYS_PROP: each node is assumed to be given an id of its own.", id.Origin)
	case id.Value != "AUTO":
		b.leaveOut(generator, "only the instance id AUTO uses a generator")
		if id.Substituted {
			b.notef("%s comes from a placeholder, and is the same on every node of the run; AUTO stands for an id that differs on each.", id.Origin)
		}
	case generator.Value != "" && generator.Value != "org.quartz.simpl.SimpleInstanceIdGenerator":
		b.notef("%s is replaced by Quartz's default generator: it is assumed to give each node an id of its own.", generator.Origin)
	}
}

func take(settings map[string]Setting, key string) Setting {
	s := settings[key]
	delete(settings, key)
	return s
}

func (b *builder) fail(err error) { b.err = cmp.Or(b.err, err) }

// value returns a value that matters to the run.
func (b *builder) value(s Setting) string {
	b.fail(s.known())
	return s.Value
}

func (b *builder) set(key, value string) { b.quartz[key] = Setting{State: Known, Value: value} }

func (b *builder) assume(key, value, source string) {
	if b.quartz[key].State == Unset {
		b.set(key, value)
		b.notef("%s is not set, so it is %s, %s.", key, value, source)
	}
}

func (b *builder) leaveOut(s Setting, reason string) {
	if s.State == Unset {
		return
	}
	name := s.Key
	if _, key, ok := cutRoot(name); ok {
		name = key
	}
	b.leftOut[reason] = append(b.leftOut[reason], printable(name))
}
