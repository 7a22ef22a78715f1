package mix

import (
	"context"
	"fmt"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// Each committed put and get is reported once, and none that was backed out.
var reports = feature{
	name:        "reports",
	definitions: "DEFINE QLOCAL(REPORTED)\nDEFINE QLOCAL(REPORTS)\n",
	start: func(a *application) exercise {
		return &reported{
			backlog: backlog{application: a, queue: a.open("REPORTED", readWrite)},
			replies: a.open("REPORTS", readWrite),
		}
	},
}

type reported struct {
	backlog
	replies *client.Queue
	reports []report
}

type report struct {
	about    ledger.Message
	feedback int
}

func (x *reported) produce(ctx context.Context) error {
	err := x.add(ctx, "reported", func(_ ledger.Message, message *client.Message) {
		message.Report = client.ReportArrivalWithFullData | client.ReportDeliveryWithFullData
		message.ReplyToQueue = x.replies.Name()
	})
	if err == nil {
		x.reports = append(x.reports, report{x.due[len(x.due)-1], client.FeedbackArrival})
	}
	return err
}

func (x *reported) consume(ctx context.Context, all bool) error {
	before := x.due
	err := x.backlog.consume(ctx, all)
	for _, m := range before[:len(before)-len(x.due)] {
		x.reports = append(x.reports, report{m, client.FeedbackDelivery})
	}
	if err != nil {
		return err
	}
	if len(x.reports) > x.toLeave(all) {
		if err := x.transact(ctx, func() error { return x.expectReports(ctx) }); err != nil {
			return err
		}
		x.reports = nil
		return expectNone(ctx, x.replies, client.GetOptions{})
	}
	return nil
}

func (x *reported) expectReports(ctx context.Context) error {
	for _, want := range x.reports {
		message, err := expect(ctx, x.replies, client.GetOptions{}, want.about)
		if err != nil {
			return fmt.Errorf("the report with feedback %d: %w", want.feedback, err)
		}
		if message.Feedback != want.feedback {
			return fmt.Errorf("the report about %q has feedback %d in place of %d", want.about, message.Feedback, want.feedback)
		}
	}
	return nil
}
