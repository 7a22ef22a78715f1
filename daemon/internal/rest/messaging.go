package rest

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	applName = "REST API"
	maxWait  = time.Hour
	// maxWaiting leaves half of the port's connections to the puts that would end the waits.
	maxWaiting = 128
	// A list has usualList messages, unless the request asks for up to maxList.
	usualList, maxList = 1000, 10_000
)

func (a *API) addMessaging(base string) {
	queue := base + "/messaging/qmgr/{qmgr}/queue/{queue}"
	a.Handle("POST "+queue+"/message", a.connected(put))
	a.Handle("GET "+queue+"/message", a.connected(a.browse))
	a.Handle("DELETE "+queue+"/message", a.connected(a.get))
	a.Handle("GET "+queue+"/messagelist", a.connected(list))
	a.Handle("POST "+base+"/messaging/qmgr/{qmgr}/topic/{topic...}", a.connected(publish))
}

// Connect returns a connection with the user's authority, which the caller closes.
func (a *API) Connect(r *Request) (*qmgr.Conn, error) {
	if err := a.config.AdmitRemote(); err != nil {
		return nil, err
	}
	return r.QM.Connect(qmgr.Identity{Caller: r.Caller, UserID: r.User, ApplName: applName, Channel: "HTTP",
		Address: r.Address.String(), Memory: r.memory})
}

func (a *API) connected(handler func(http.ResponseWriter, *Request, *qmgr.Conn) error) Handler {
	return func(w http.ResponseWriter, r *Request) error {
		conn, err := a.Connect(r)
		if err != nil {
			return err
		}
		defer conn.Close()
		return handler(w, r, conn)
	}
}

func openQueue(r *Request, conn *qmgr.Conn, options mq.OpenOptions) (*qmgr.Handle, error) {
	name := r.PathValue("queue")
	if err := catalog.CheckName(name, mq.NameLength); err != nil {
		return nil, badRequest("The name of the queue %v.", err)
	}
	target := qmgr.Target{Type: mq.ObjectQueue, Name: name}
	if own, ok := versionOf(r).ownCorrelation(r.URL.Query().Get("correlationId")); ok && options != mq.OpenOutput {
		target.Selector = convert.Selector(correlationProperty + " = '" + strings.ReplaceAll(own, "'", "''") + "'")
	}
	return conn.Open(target, options|mq.OpenFailIfQuiescing)
}

func put(w http.ResponseWriter, r *Request, conn *qmgr.Conn) error {
	handle, err := openQueue(r, conn, mq.OpenOutput)
	if err != nil {
		return err
	}
	return send(w, r, handle)
}

// publish takes the topic string from between /topic/ and /message, with its slashes.
func publish(w http.ResponseWriter, r *Request, conn *qmgr.Conn) error {
	topic, found := strings.CutSuffix(r.PathValue("topic"), "/message")
	if !found || topic == "" {
		return refuse(http.StatusNotFound, idNoResource, "End the path with /topic/STRING/message.",
			"There is no resource %.200q.", r.URL.Path)
	}
	handle, err := conn.Open(qmgr.Target{Type: mq.ObjectTopic, Topic: topic}, mq.OpenOutput|mq.OpenFailIfQuiescing)
	if err != nil {
		return err
	}
	return send(w, r, handle)
}

// send reads the body only now, so that nobody without authority can have one held in memory.
func send(w http.ResponseWriter, r *Request, handle *qmgr.Handle) error {
	d := versionOf(r)
	md, err := d.readDescriptor(r.Header)
	if err != nil {
		return err
	}
	properties, err := readProperties(r.Header.Values(propertyHeader))
	if err != nil {
		return err
	}
	if own, ok := d.ownCorrelation(r.Header.Get(mdPrefix + "correlationId")); ok {
		properties[correlationProperty] = own
	}
	self := r.QM.Object(catalog.QMgr.Key(r.QM.Name()))
	if self == nil {
		return mq.QMgrNotAvailable
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout)) // the read fails too
	body, err := r.readBody(int64(self.Int("MAXMSGL")))
	if err != nil {
		return err
	}
	if err := readFormat(&md, r.Header.Get("Content-Type"), body); err != nil {
		return err
	}
	if body, err = header.AddProperties(&md, properties, body); err != nil {
		return badRequest("The properties cannot be stored: %v.", err)
	}
	if err := handle.Put(r.Context(), &md, mq.PutNoSyncpoint|mq.PutFailIfQuiescing, body); isFailure(err) {
		return err
	}
	w.Header()[mdPrefix+"messageId"] = []string{d.writeID(md.MsgID)}
	allowTransfer(w)
	w.WriteHeader(http.StatusCreated)
	return nil
}

func isFailure(err error) bool { return err != nil && mq.ReasonOf(err).Completion() == failed }

// readQuery says which messages a request wants.
func readQuery(r *Request) (get qmgr.GetRequest, err error) {
	query, d := r.URL.Query(), versionOf(r)
	get = qmgr.GetRequest{
		Options: mq.GetFailIfQuiescing | mq.GetPropertiesAsRFH2, Match: mq.MatchMsgID | mq.MatchCorrelID,
		MaxLength: mq.MaxMessageLength,
	}
	// A misspelt filter must not get somebody else's message.
	if err := checkQuery(r, "messageId", "correlationId", "wait", "limit", "properties"); err != nil {
		return get, err
	}
	if get.MsgID, err = d.readID("messageId", query.Get("messageId")); err != nil {
		return get, err
	}
	if get.CorrelID, err = d.readID("correlationId", query.Get("correlationId")); err != nil {
		return get, err
	}
	if _, own := d.ownCorrelation(query.Get("correlationId")); own { // openQueue selects by it
		get.CorrelID = mq.ID{}
	}
	if query.Has("wait") {
		milliseconds, err := readNumber("wait", query.Get("wait"), 0, maxWait.Milliseconds())
		if err != nil {
			return get, err
		}
		get.Wait = time.Duration(milliseconds) * time.Millisecond
	}
	return get, nil
}

// find returns the first message that the request wants, or nil. It commits no removal.
func (a *API) find(r *Request, conn *qmgr.Conn, open mq.OpenOptions, options mq.GetOptions) (*qmgr.Message, error) {
	get, err := readQuery(r)
	if err != nil {
		return nil, err
	}
	handle, err := openQueue(r, conn, open)
	if err != nil {
		return nil, err
	}
	get.Options |= options
	if get.Wait > 0 {
		defer a.waiting.Add(-1)
		if a.waiting.Add(1) > maxWaiting {
			return nil, mq.Errorf(mq.ResourceProblem, "%d requests are waiting for messages already", maxWaiting)
		}
		get.Options |= mq.GetWait
	}
	switch msg, err := handle.Get(r.Context(), get); {
	case errors.Is(err, mq.NoMsgAvailable):
		return nil, nil
	case errors.Is(err, mq.CallInterrupted):
		return nil, mq.QMgrNotAvailable
	case isFailure(err):
		return nil, err
	default:
		return &msg, nil
	}
}

func (a *API) browse(w http.ResponseWriter, r *Request, conn *qmgr.Conn) error {
	choice, err := readPropertyChoice(r, someProperties)
	if err != nil {
		return err
	}
	msg, err := a.find(r, conn, mq.OpenBrowse, mq.GetBrowseFirst)
	if err != nil {
		return err
	}
	body, err := beginAnswer(w, versionOf(r), msg, choice)
	if err == nil {
		_, _ = w.Write(body) // a client that has gone needs no answer
	}
	return err
}

// get sends the message, commits its removal, and only then ends the answer. So a whole answer means
// that the message is gone, and no message goes without having been sent.
func (a *API) get(w http.ResponseWriter, r *Request, conn *qmgr.Conn) error {
	choice, err := readPropertyChoice(r, allOrRefuse)
	if err != nil {
		return err
	}
	msg, err := a.find(r, conn, mq.OpenInputShared, mq.GetSyncpoint)
	if err != nil {
		return err
	}
	body, err := beginAnswer(w, versionOf(r), msg, choice)
	if err != nil {
		conn.Withhold()
		return err
	}
	if msg == nil {
		return nil
	}
	_, err = w.Write(body)
	if err == nil {
		err = http.NewResponseController(w).Flush()
	}
	sent := err == nil
	if sent {
		err = conn.Commit(context.WithoutCancel(r.Context()))
	}
	if !sent || isFailure(err) {
		panic(http.ErrAbortHandler) // net/http's way to cut an answer short
	}
	return nil
}

// beginAnswer writes the headers for a message, which may be nil, and returns its body. It gives no
// Content-Length, so that the client waits for the last chunk.
func beginAnswer(w http.ResponseWriter, d apiVersion, msg *qmgr.Message, choice propertyChoice) ([]byte, error) {
	allowTransfer(w)
	if msg == nil {
		w.WriteHeader(http.StatusNoContent)
		return nil, nil
	}
	md := msg.Descriptor
	properties, folders, body := header.Split(&md, msg.Body)
	for i, folder := range folders {
		properties[header.FolderName(i)] = folder
	}
	lines, err := choice.headers(properties, d.writeID(md.MsgID))
	if err != nil {
		return nil, err
	}
	maps.Copy(w.Header(), lines)
	d.writeDescriptor(w.Header(), &md, properties)
	body = writeFormat(w.Header(), &md, body)
	w.WriteHeader(http.StatusOK)
	return body, nil
}

func list(w http.ResponseWriter, r *Request, conn *qmgr.Conn) error {
	get, err := readQuery(r)
	if err != nil {
		return err
	}
	limit := int64(usualList)
	if query := r.URL.Query(); query.Has("limit") {
		if limit, err = readNumber("limit", query.Get("limit"), 1, maxList); err != nil {
			return err
		}
	}
	handle, err := openQueue(r, conn, mq.OpenBrowse)
	if err != nil {
		return err
	}
	const headerRoom = 32 << 10 // The format follows the properties.
	get.Options, get.MaxLength = get.Options|mq.GetBrowseNext|mq.GetAcceptTruncated, headerRoom
	d, messages := versionOf(r), []object{}
	for int64(len(messages)) < limit {
		msg, err := handle.Get(r.Context(), get)
		if errors.Is(err, mq.NoMsgAvailable) {
			break
		}
		if isFailure(err) {
			return err
		}
		md := msg.Descriptor
		properties, _, _ := header.Split(&md, msg.Body)
		entry := object{"messageId": d.writeID(md.MsgID), "format": md.Format}
		if id := d.writeCorrelID(md.CorrelID, properties); id != "" {
			entry["correlationId"] = id
		}
		messages = append(messages, entry)
	}
	WriteJSON(w, http.StatusOK, object{"messages": messages})
	return nil
}
