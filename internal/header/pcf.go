package header

import (
	"errors"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/pcf"
)

func (c content) isPCF() bool { return pcf.IsFormat(c.format) }

// convertPCF converts all of a message, or none of it.
func convertPCF(from content, data []byte, to ccsid.Set) ([]byte, content, error) {
	m, err := pcf.Decode(data, from.set())
	switch {
	case errors.Is(err, mq.NotConverted) || errors.Is(err, mq.SourceCCSIDError):
		return data, from, err
	case err != nil:
		return data, from, mq.Errorf(mq.FormatError, "the data is not a whole PCF message (%v)", err)
	}
	to = narrow(to)
	converted, err := m.Encode(to)
	if err != nil {
		return data, from, err
	}
	return converted, content{to.Encoding, to.CCSID, from.format}, nil
}
