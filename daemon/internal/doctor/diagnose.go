package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
)

// maxSkew matters to put times, to certificates, and to expiry after all hosts have rebooted. Elections do not compare
// clocks.
const maxSkew = time.Second

// The keys of Survey.Shared.
const (
	release        = "release"
	architecture   = "architecture"
	installation   = "installation path"
	dataPath       = "data path"
	logPath        = "log path"
	filePages      = "LogFilePages"
	primaryFiles   = "LogPrimaryFiles"
	secondaryFiles = "LogSecondaryFiles"
	heartbeat      = "HeartbeatTimeout"
	instances      = "NativeHAInstance"
	floatingIP     = "FloatingIP Address"
	clientPort     = "InstanceListener Port"
	secureOnly     = "SecureCommsOnly"
	plainPasswords = "PasswordProtection"
)

const editIni = "make it the same in each qm.ini, and restart the instance"

// shared lists what the instances must agree on.
var shared = []struct {
	setting, remedy string
	// perHost marks what instances on one host cannot have in common.
	perHost bool
}{
	{release, "install the same release on all three, and restart them one at a time", false},
	{architecture, "replace the host with one like the others", false},
	{installation, "install Troika in the same directory, since SERVICE objects may name it", true},
	{dataPath, "use the same data root, since SSLKEYR and SERVICE objects may name it", true},
	{logPath, "use the same data root", true},
	{filePages, "delete the instance, and create it again with the others' -lf", false},
	{primaryFiles, editIni, false},
	{secondaryFiles, editIni, false},
	{heartbeat, editIni, false},
	{instances, editIni, false},
	{floatingIP, editIni, false},
	{clientPort, editIni + ", or clients of the floating IP will not find it", true},
	{secureOnly, editIni, false},
	{plainPasswords, editIni, false},
}

// A Visit is the outcome of asking an instance for its survey.
type Visit struct {
	Survey
	// Address is its replication address, and Err says why it has not answered there.
	Address string
	Err     error
	// Asked and Answered are by this host's clock.
	Asked, Answered time.Time
}

// skew is the least by which its clock is ahead of this host's, however long the messages took.
func (v Visit) skew() time.Duration {
	return max(v.Ended.Sub(v.Answered), 0) + min(v.Began.Sub(v.Asked), 0)
}

// Diagnose compares the visits, of which this host's is the first.
func Diagnose(queueManager string, visits []Visit) (d control.Diagnosis) {
	var answered []*Visit
	for n := range visits {
		if v := &visits[n]; v.Err == nil {
			answered = append(answered, v)
		} else {
			v.Host = hostOf(v.Address)
			v.fault("ReplicationAddress",
				fmt.Sprintf("it cannot be asked at %s from %s (%v)", config.FormatAddress(v.Address), visits[0].Host, v.Err),
				fmt.Sprintf("run troika doctor %s there, start the instance, and open that port in the firewalls", queueManager))
		}
	}
	compareSettings(answered)
	compareClocks(answered)
	for _, v := range answered {
		for _, other := range answered {
			if slices.Contains(v.Unreached, other.Instance) && other.Running {
				v.fault("ReplicationAddress", fmt.Sprintf("it has no connection to instance %q, which is running", other.Instance),
					"open the way to "+config.FormatAddress(other.Address)+" in the firewalls, and see the error logs of both")
			}
		}
	}
	if len(answered) == len(visits) {
		adviseOnGroup(queueManager, answered)
	}
	for _, v := range visits {
		if d.Findings = append(d.Findings, v.Findings...); v.Err == nil {
			d.Hosts = append(d.Hosts, v.summary())
		}
	}
	d.Findings = withoutRepeats(d.Findings)
	return d
}

func (v Visit) summary() string {
	return fmt.Sprintf("%s on %s: release %s, %s, %s, %d MB free, sync %v, %d open files",
		cmp.Or(v.Instance, "the instance"), v.Host,
		v.Shared[release], v.Shared[architecture], cmp.Or(v.Disk.FileSystem, "no file system"), v.Disk.Free>>20,
		round(v.Disk.Sync), v.OpenFiles)
}

// majority returns the visit that most others agree with, or else the first.
func majority(visits []*Visit, agree func(a, b *Visit) bool) *Visit {
	agreeing := func(v *Visit) (n int) {
		for _, other := range visits {
			if agree(v, other) {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(visits, func(a, b *Visit) int { return cmp.Compare(agreeing(a), agreeing(b)) })
}

func compareSettings(visits []*Visit) {
	for _, rule := range shared {
		agree := func(a, b *Visit) bool {
			ours, theirs := a.Shared[rule.setting], b.Shared[rule.setting]
			// Another release may not report it.
			return ours == theirs || ours == "" || theirs == "" || rule.perHost && a.Host == b.Host ||
				rule.setting == clientPort && a.Shared[floatingIP] == "not set" ||
				rule.setting == logPath && a.Shared[dataPath] != b.Shared[dataPath]
		}
		right := majority(visits, agree)
		for _, v := range visits {
			if !agree(v, right) {
				v.fault(rule.setting, fmt.Sprintf("it is %s, and %s for instance %q",
					v.Shared[rule.setting], right.Shared[rule.setting], right.Instance), rule.remedy)
			}
		}
	}
}

func compareClocks(visits []*Visit) {
	agree := func(a, b *Visit) bool { return (a.skew() - b.skew()).Abs() <= maxSkew }
	right := majority(visits, agree)
	for _, v := range visits {
		if !agree(v, right) {
			skew, way := v.skew()-right.skew(), "ahead of"
			if skew < 0 {
				way = "behind"
			}
			v.fault("clock", fmt.Sprintf("it is %v %s that of instance %q, so put times would jump at a failover",
				skew.Abs().Round(100*time.Millisecond), way, right.Instance), "run chrony or systemd-timesyncd on all three hosts")
		}
	}
}

func adviseOnGroup(queueManager string, visits []*Visit) {
	here, common := visits[0], visits[0].Format.Highest
	for _, v := range visits {
		common = min(common, v.Format.Highest)
	}
	if slices.ContainsFunc(visits[1:], func(v *Visit) bool { return v.Host == here.Host }) {
		here.advise("NativeHAInstance", "another instance is on this host too, so its failure would stop the group",
			"give each instance a host of its own")
	}
	if level := here.Format.Level; level != 0 && level < common {
		here.advise("format level", fmt.Sprintf("it is %d, and every instance reads %d", level, common),
			fmt.Sprintf("run troika format %s --raise once the upgrade need not be rolled back", queueManager))
	}
}
