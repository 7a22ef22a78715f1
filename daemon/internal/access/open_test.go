package access

import (
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func TestOpening(t *testing.T) {
	const get, put, other = mq.OpenInputShared, mq.OpenOutput, mq.OpenAlternateUser
	grant := func(profile, rest string) string {
		return "SET AUTHREC OBJTYPE(QUEUE) PROFILE('" + profile + "') " + rest
	}
	q := catalog.QLocal.Key
	for _, c := range []struct {
		Opening
		allowed, curable bool
	}{
		{Opening{Object: q("APP.IN"), Options: get | put}, true, false},
		{Opening{Object: q("APP.IN"), Options: get | mq.OpenSet}, false, true},
		{Opening{Object: q("APP.IN"), Options: mq.OpenBrowse}, true, false}, // through the group
		{Opening{Object: q("APP.AUDIT.1"), Options: put}, true, false},
		{Opening{Object: q("APP.AUDIT.1"), Options: get}, false, true}, // the more specific profile hides APP.**
		{Opening{Object: q("PAYROLL"), Options: mq.OpenInquire}, false, true},
		{Opening{Object: q("PAYROLL"), Options: get, Creator: "app"}, true, false},
		{Opening{Object: q("PAYROLL"), Options: get, Creator: "bob"}, false, true},
		{Opening{Object: q("APP.IN"), Options: put | mq.OpenPassAllContext}, false, true},
		{Opening{Object: q("CONTEXT"), Options: put | mq.OpenSetAllContext}, false, true}, // the queue manager's is missing
		{Opening{Object: q("APP.ALIAS"), Options: put, Target: "APP.IN"}, true, false},
		{Opening{Object: q("APP.ALIAS"), Options: put, Target: "PAYROLL"}, false, true},
		{Opening{Object: q("DOOR"), Options: put, Target: "PAYROLL"}, true, false},
		{Opening{Object: q("DOOR"), Options: get, Target: "APP.IN"}, false, true},
		{Opening{Object: q("APP.MODEL"), Options: get, DynamicName: "AMQ.0123456789ABCDEF"}, true, false},
		{Opening{Object: q("APP.MODEL"), Options: get, DynamicName: "APP.REPLY"}, true, false},
		{Opening{Object: q("APP.MODEL"), Options: get, DynamicName: "PAYROLL.0123456789ABCDEF"}, false, true},
		{Opening{Object: q("MODEL"), Options: get, DynamicName: "APP.REPLY"}, false, true},
		{Opening{Object: q("BOBS"), Options: put | other, AlternateUser: "bob"}, true, false},
		{Opening{Object: q("APP.IN"), Options: put | other, AlternateUser: "bob"}, false, true},
		{Opening{Object: q("PAYROLL"), Options: put | other, AlternateUser: "mqm"}, false, false},
		{Opening{Object: q("APP.IN"), Options: put | other}, false, false},
		{Opening{Object: catalog.QMgr.Key("QM1"), Options: mq.OpenInquire}, false, true},
		{Opening{Object: catalog.Namelist.Key("APP.LIST"), Options: mq.OpenInquire}, false, true},
	} {
		s := newSite(t, "SET AUTHREC OBJTYPE(QMGR) GROUP('apps') AUTHADD(CONNECT,ALTUSR)",
			grant("APP.**", "PRINCIPAL('app') AUTHADD(GET,PUT,INQ)"), grant("APP.AUDIT.*", "PRINCIPAL('app') AUTHADD(PUT)"),
			grant("APP.*", "GROUP('apps') AUTHADD(BROWSE)"), grant("DOOR", "GROUP('apps') AUTHADD(PUT)"),
			grant("CONTEXT", "GROUP('apps') AUTHADD(PUT,SETALL)"), grant("BOBS", "PRINCIPAL('bob') AUTHADD(PUT)"))
		id := s.policy.identify("app", true)
		refusal := s.policy.permitOpen(id, c.Opening)
		if (refusal == nil) != c.allowed {
			t.Errorf("%+v: %+v", c, refusal)
		} else if c.curable {
			if s.run(refusal.Remedy); s.policy.permitOpen(id, c.Opening) != nil {
				t.Errorf("%+v: %s does not help", c, refusal.Remedy)
			}
		}
		if s.remove(catalog.User.Key("app")); s.policy.permitOpen(id, c.Opening) == nil {
			t.Errorf("%+v: allowed to a user who has been removed", c)
		}
	}
}

func TestAnAlternateUserNeedsAuthority(t *testing.T) {
	s := newSite(t, "SET AUTHREC OBJTYPE(QUEUE) PROFILE(Q) PRINCIPAL('bob') AUTHADD(PUT)")
	opening := Opening{Object: catalog.QLocal.Key("Q"), Options: mq.OpenOutput | mq.OpenAlternateUser,
		AlternateUser: "bob"}
	for user, allowed := range map[string]bool{"app": false, "admin": true} {
		if refusal := s.policy.permitOpen(s.policy.identify(user, true), opening); (refusal == nil) != allowed {
			t.Errorf("%s: %+v", user, refusal)
		}
	}
}
