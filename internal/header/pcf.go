package header

import (
	"bytes"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

// A PCF message is an MQCFH and then parameters. Each begins with its type and its length, and goes on with integers:
//
//	string         parameter  CCSID  length  text
//	string list    parameter  CCSID  count  length  texts
//	string filter  parameter  operator  CCSID  length  text
//
// The others hold only integers, 64-bit integers or bytes.
const (
	pcfHeaderLength = 36

	pcfInteger, pcfString, pcfIntegerList, pcfStringList = 3, 4, 5, 6
	pcfBytes, pcfIntegerFilter, pcfStringFilter          = 9, 13, 14
	pcfBytesFilter, pcfGroup                             = 15, 20
	pcfInteger64, pcfInteger64List                       = 23, 25
)

func (c content) isPCF() bool {
	return c.format == "MQADMIN" || c.format == "MQEVENT" || c.format == "MQPCF"
}

// convertPCF converts all of a message, or none of it.
func convertPCF(from content, data []byte, to ccsid.Set) ([]byte, content, error) {
	c := converter{in: data, from: narrow(from.set()), to: narrow(to), format: from.format}
	c.integer()
	if c.integer() != pcfHeaderLength {
		c.malformed()
	}
	c.integers(pcfHeaderLength/4 - 2)
	for c.err == nil && len(c.in) > 0 {
		c.parameter()
	}
	if c.err != nil {
		return data, from, c.err
	}
	return c.out, content{c.to.Encoding, c.to.CCSID, from.format}, nil
}

func (c *converter) integers(n int) {
	for range n {
		c.integer()
	}
}

func (c *converter) parameter() {
	start := len(c.out)
	kind, length := c.integer(), int(c.integer())
	fields := c.take(length - 8)
	rest := c.in
	c.in = fields
	c.integer()
	switch kind {
	case pcfInteger, pcfIntegerList, pcfIntegerFilter, pcfGroup:
		c.integers(len(c.in) / 4)
	case pcfInteger64, pcfInteger64List:
		c.integer()
		for len(c.in) >= 8 {
			c.out = orderOf(c.to.Encoding).AppendUint64(c.out, orderOf(c.from.Encoding).Uint64(c.take(8)))
		}
	case pcfBytes:
		c.integers(1)
	case pcfBytesFilter:
		c.integers(2)
	case pcfStringFilter:
		c.integer()
		c.strings(false)
	case pcfString, pcfStringList:
		c.strings(kind == pcfStringList)
	default:
		c.fail(mq.Errorf(mq.FormatError, "the PCF message has a parameter of the unknown type %d", kind))
	}
	c.out, c.in = append(c.out, c.in...), rest
	c.putInteger(start+4, int32(len(c.out)-start))
}

// strings converts the rest of a parameter, from its CCSID on. The texts are padded to the longest of them.
func (c *converter) strings(isList bool) {
	from, count := c.from, 1
	if own := c.integer(); own != mq.CCSIDQueueManager {
		from.CCSID = own
		c.putInteger(len(c.out)-4, c.to.CCSID)
	}
	if isList {
		count = int(c.integer())
	}
	width, widthAt := int(c.integer()), len(c.out)-4
	if count < 0 || width < 0 || count*width > len(c.in) {
		c.malformed()
	}
	if c.err != nil || width == 0 || count == 0 || from.Same(c.to) {
		return
	}
	texts, longest := make([][]byte, count), 0
	for i := range texts {
		var err error
		texts[i], err = ccsid.Convert(c.take(width), from, c.to)
		c.fail(err)
		longest = max(longest, len(texts[i]))
	}
	c.putInteger(widthAt, int32(longest))
	blank := c.encode([]byte(" "))
	for _, text := range texts {
		c.out = append(append(c.out, text...), bytes.Repeat(blank, longest-len(text))...)
	}
	c.out, c.in = append(c.out, make([]byte, padded(count*longest)-count*longest)...), nil
}
