package rest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

type object = map[string]any

const (
	textForm, jsonForm = "runCommand", "runCommandJSON"

	commandFailed mq.Reason = 3008
)

// reasons are those of the messages that scripts act on. Any other failure has commandFailed.
var reasons = map[string]mq.Reason{
	"AMQ8135E": mq.NotAuthorized, "AMQ8143E": mq.QNotEmpty, "AMQ8146E": mq.QMgrNotAvailable,
	"AMQ8147E": mq.UnknownObjectName, "AMQ8565E": mq.UnknownObjectName, "AMQ8148E": mq.ObjectInUse,
	"AMQ8150E": 4001, "AMQ8151E": 4002, "AMQ8227E": 4032, "AMQ8420I": 3065, "AMQ9514E": 4031, "AMQ9533W": 4064,
	"AMQ8730W": 3249, "AMQ8731W": 3268, "AMQ8737W": 3251, "AMQ8738W": 3260, "AMQ8883E": 3337, "AMQ8884E": 3338,
}

// numbers are the displayed fields that hold a number and are no object's attribute.
var numbers = strings.Fields(`CURDEPTH IPPROCS OPPROCS UNCOM MSGAGE PID TID PORT CONNS CONNECTIONS BACKLOG
	BATCHES BATCHSZ BUFSRCVD BUFSSENT BYTSRCVD BYTSSENT CURMSGS CURSEQNO CURSHCNV HBINT LONGRTS SHORTRTS LSTSEQNO MAXMSGL MAXSHCNV MSGS XQMSGSA
	ARCHSZ LOGINUSE LOGUTIL MEDIASZ RECSZ REUSESZ DATFSSZ DATFSUSE QMFSSZ QMFSUSE LOGEXTSZ LOGFSSZ LOGFSUSE LOGPRIM LOGSEC
	COUNT MOVCOUNT IMMCOUNT BALTMOUT PUBCOUNT SUBCOUNT TPCOUNT NUMMSGS NUMPUBS`)

type commandRequest struct {
	Type, Command, Qualifier, Name string
	Parameters                     object
	ResponseParameters             []string
}

type commandResponse struct {
	codes
	Text       []string `json:"text,omitempty"`
	Message    []string `json:"message,omitempty"`
	Parameters object   `json:"parameters,omitempty"`
}

func runCommand(w http.ResponseWriter, r *Request) error {
	var request commandRequest
	if err := r.ReadJSON(&request); err != nil {
		return err
	}
	text, err := request.text()
	if err != nil {
		return err
	}
	result := r.Execute(r.Context(), r.Caller, text)
	select {
	case <-r.QM.Done():
		return mq.CallInterrupted // a failure now says nothing of whether the change will stand
	default:
	}
	var body struct {
		Responses []commandResponse `json:"commandResponse"`
		overallCodes
	}
	body.Responses = respond(request.Type, text, result)
	if result.Outcome != mqsc.Succeeded {
		body.overallCodes = overallCodes{failed, commandFailed}
	}
	WriteJSON(w, http.StatusOK, body)
	return nil
}

// text returns the command in MQSC.
func (c *commandRequest) text() (string, error) {
	switch text, _ := c.Parameters["command"].(string); {
	case c.Type == textForm && text == "":
		return "", badRequest(`The type %s needs "parameters": {"command": "..."}.`, textForm)
	case c.Type == textForm:
		return text, nil
	case c.Type != jsonForm:
		return "", badRequest("The type is %.40q, and must be %s or %s.", c.Type, textForm, jsonForm)
	case c.Command == "" || c.Qualifier == "":
		return "", badRequest(`The type %s needs "command" and "qualifier", such as DISPLAY and QLOCAL.`, jsonForm)
	}
	parts := mqsc.Parts{Verb: c.Command, Object: c.Qualifier, Name: c.Name, Show: c.ResponseParameters, Parameters: map[string][]string{}}
	for name, value := range c.Parameters {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		values := make([]string, len(items))
		for i, item := range items {
			switch item := item.(type) {
			case string:
				values[i] = item
			case json.Number:
				values[i] = item.String()
			case bool:
				values[i] = yesOrNo(item)
			default:
				return "", badRequest("The parameter %.40q must be a string, a number or a list of them.", name)
			}
		}
		parts.Parameters[name] = values
	}
	text, err := parts.Text()
	if err != nil {
		return "", badRequest("%v.", err)
	}
	return text, nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

// respond gives a response for each object that is displayed, or else one. Prose goes with the one before it.
func respond(form, text string, result *mqsc.Result) []commandResponse {
	var outcome codes
	if result.Outcome != mqsc.Succeeded {
		outcome = codes{failed, commandFailed}
		if i := slices.IndexFunc(result.Messages, func(m mqsc.Message) bool { return reasons[m.ID] != 0 }); i >= 0 {
			outcome.ReasonCode = reasons[result.Messages[i].ID]
		}
	}
	var types []catalog.Type
	if command, err := mqsc.Parse(text); err == nil {
		types = command.Types
		if command.Object == "CLUSQMGR" || command.Object == "QCLUSTER" || command.Object == "TPSTATUS" {
			types = catalog.Types() // they show the attributes of definitions
		}
	}
	responses := []commandResponse{}
	for _, m := range result.Messages {
		if len(responses) == 0 || len(m.Fields) > 0 {
			responses = append(responses, commandResponse{codes: outcome})
		}
		last := &responses[len(responses)-1]
		switch one := (mqsc.Result{Messages: []mqsc.Message{m}}); {
		case form == textForm:
			last.Text = append(last.Text, strings.Join(one.Lines(), "\n"))
		case len(m.Fields) > 0:
			last.Parameters = parameters(types, m.Fields)
		default:
			last.Message = append(last.Message, strings.Join(one.Lines(), "\n"))
		}
	}
	return responses
}

// parameters returns one object's fields. Its parts, such as a connection's handles, are in "objects".
func parameters(types []catalog.Type, fields []mqsc.Field) object {
	whole := object{}
	var parts []object
	into := whole
	for _, f := range fields {
		if f.Break {
			into = object{}
			parts = append(parts, into)
		}
		into[strings.ToLower(f.Name)] = value(types, f)
	}
	if len(parts) > 0 {
		whole["objects"] = parts
	}
	return whole
}

// value gives a field the type that the attribute table does, so that DESCR('12') stays a string.
func value(types []catalog.Type, f mqsc.Field) any {
	text := strings.Join(f.Values, ",")
	numeric, list := slices.Contains(numbers, f.Name), len(f.Values) > 1
	if i := slices.IndexFunc(types, func(t catalog.Type) bool { return t.Attr(f.Name) != nil }); i >= 0 {
		a := types[i].Attr(f.Name)
		numeric, list = a.Kind == catalog.Number, a.Items > 0
	}
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case f.Flag:
		return yesOrNo(text == f.Name)
	case list:
		return append([]string{}, f.Values...)
	case numeric && err == nil:
		return n
	}
	return text
}
