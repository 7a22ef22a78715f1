package svrconn

import (
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// spiVerbs is the list that IBM's servers give. Nothing shows what a client makes of a shorter one,
// so the verbs that are not served are listed too, and fail when they are used.
var spiVerbs = wire.SPIVerbs{
	{1, 2, 2, 2, 1}, {2, 1, 3, 1, 1}, {3, 2, 2, 3, 1}, {4, 1, 1, 1, 1}, {5, 1, 1, 1, 1}, {6, 1, 1, 1, 1},
	{7, 1, 1, 1, 1}, {8, 1, 1, 1, 1}, {}, {}, {11, 1, 1, 1, 1}, {12, 1, 2, 2, 1},
}

// spi serves the calls that IBM's Java client makes to open a queue.
func (v *conversation) spi(f *wire.Frame) error {
	var call wire.SPI
	var open wire.SPIOpen
	in := f.Decoder()
	new(wire.API).Code(&in)
	call.Code(&in)
	if call.Verb == wire.VerbOpen {
		open.Code(&in, false)
	}
	if in.Err() != nil {
		return in.Err()
	}
	var handle wire.Handle
	var outcome error
	answer := func(*wire.Codec) {}
	switch {
	case call.Verb == wire.VerbQuery:
		answer = spiVerbs.Code
	case call.Verb == wire.VerbOpen && open.Version == wire.LPOOVersion:
		handle, outcome = v.spiOpen(&open)
		answer = func(out *wire.Codec) { open.Code(out, true) }
	default:
		v.warnUnserved("SPI", "verb", call.Verb)
		handle, outcome = wire.NoHandle, mq.FunctionNotSupported
	}
	out, err := v.reply(&f.Header, handle, outcome)
	if err != nil {
		return err
	}
	call.Code(out)
	answer(out)
	v.socket.out.End(nil)
	return nil
}

// spiOpen turns the request into its reply.
func (v *conversation) spiOpen(open *wire.SPIOpen) (wire.Handle, error) {
	handle, outcome := v.openObject(&open.OD, open.Options, new(wire.Subscribe))
	open.OD.Selection, open.OD.ObjectString, open.Defaults = "", "", v.objects.defaults(handle, open.OD.Type)
	if outcome == nil && open.PolicyLength >= wire.PolicySize {
		open.PolicyLength = wire.PolicySize
	} else {
		open.PolicyLength = 0
	}
	return handle, outcome
}

// warnUnserved logs what the reply cannot explain to a client that is not Troika's.
func (v *conversation) warnUnserved(call string, more ...any) {
	report := v.socket.conn.Reporter(v.socket.describe("application", v.appName, "call", call)...)
	report("A client made a call that Troika does not serve.", more...)
}
