package access

import "github.com/troika-mq/troika/internal/mq"

// AdmitQueueManager applies the channel authentication records to the other end of a message
// channel, and returns the authority of what it sends. As in MQ, that is the queue manager's own,
// for which the Caller is nil, unless the channel or a rule has an MCAUSER; and BLOCKUSER, CONNAUTH
// and CHCKCLNT concern applications only.
func (g *Guard) AdmitQueueManager(partner *Partner, report Reporter) (*Caller, error) {
	if partner.QueueManager == "" {
		return nil, mq.NotAuthorized // it would pass for a client
	}
	return g.callerOf(partner, report, decide(g, func(p *policy) decision { return p.admitQueueManager(partner) }))
}

func (g *Guard) callerOf(partner *Partner, report Reporter, v decision) (*Caller, error) {
	if err := report.decision(v); err != nil || v.user == "" {
		return nil, err
	}
	origin := []any{"user", v.user, "address", partner.Address.String(), "channel", partner.Channel}
	return &Caller{guard: g, identity: v.identity, report: report, origin: origin}, nil
}

func (p *policy) admitQueueManager(partner *Partner) decision {
	if v := p.screen(partner.Address); v.refusal != nil {
		return v
	}
	v := p.checkChannel(partner, "")
	switch mapped := v.rule != nil && v.rule.Text("USERSRC") == "MAP"; {
	case v.refusal != nil:
	case partner.MCAUser == "" && !mapped:
		v.identity = identity{}
	default:
		v.refusal = p.permit(v.identity, p.self(), Connect)
	}
	return v
}

// ChannelUser is AdmitQueueManager for a channel that this end has called, to which no record applies.
func (g *Guard) ChannelUser(partner *Partner, report Reporter) (*Caller, error) {
	return g.callerOf(partner, report, decide(g, func(p *policy) (v decision) {
		if partner.MCAUser != "" {
			v.identity = p.identify(partner.MCAUser, false)
			v.refusal = p.permit(v.identity, p.self(), Connect)
		}
		return v
	}))
}
