package agent

import "github.com/troika-mq/troika/internal/mq"

// A unit is what the agent knows of the connection's unit of work.
type unit struct {
	used bool // a call has been made under syncpoint
	// refusal is that of one of its asynchronous puts. The rest must not be committed as if it were the whole.
	refusal error
	branch  mq.XID // that it belongs to, if any
}

// commit is MQCMIT.
func commit(s *session, _ *call) error { return s.commit() }

var errInBranch = mq.Errorf(mq.EnvironmentError, "the unit of work is an XA branch's, so only XA calls can end it")

func (s *session) commit() error {
	if s.conn.InBranch() {
		return errInBranch
	}
	if err := s.async.settleUnit(s); err != nil {
		return err
	}
	refusal := s.unit.refusal
	if s.unit = (unit{}); refusal == nil {
		return s.conn.Commit(s.ctx)
	}
	if err := s.conn.Backout(s.ctx); err != nil {
		return err
	}
	return mq.Errorf(mq.BackedOut, "an asynchronous put of the unit of work has failed: %v", refusal)
}

// backOut is MQBACK.
func backOut(s *session, _ *call) error {
	if s.conn.InBranch() {
		return errInBranch
	}
	s.async.leaveUnit()
	s.unit = unit{}
	return s.conn.Backout(s.ctx)
}

// begin is MQBEGIN, which IBM's client refuses too.
func begin(*session, *call) error {
	return mq.Errorf(mq.EnvironmentError,
		"the queue manager coordinates no other resource manager: use a transaction manager and the XA switch")
}
