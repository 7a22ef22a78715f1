package wire

import "bytes"

// The most bytes that a client's user and password may have.
const (
	MaxUser     = 1024
	MaxPassword = 256
)

// Credentials are the body of CONAUTH_INFO. Type 0 means that there are none. At level 17, eight zero
// bytes come before the user.
//
//	0 "CAUT"   4 type   8 and 12 room for user and password   16 and 20 their lengths
//	24 user, password, zeros to a multiple of 4
type Credentials struct{ User, Password string }

func (a *Credentials) Code(c *Codec) {
	kind, user, password := uint32(1), uint32(len(a.User)), uint32(len(a.Password))
	c.eyecatcher("CAUT")
	Word(c, &kind)
	c.fixed(int32(user))
	c.fixed(int32(password))
	Word(c, &user)
	Word(c, &password)
	switch {
	case !c.decoding:
		c.raw([]byte(a.User + a.Password))
		c.zeros(int(-(user + password) % 4))
	case kind == 0:
		*a = Credentials{}
	case kind != 1 || user > MaxUser || password > MaxPassword:
		c.fail("credentials of type %d, with a user of %d bytes or a password that is too long", kind, user)
	default:
		if user > 0 && bytes.HasPrefix(c.buf, make([]byte, 8)) {
			c.take(8)
		}
		a.User = string(c.take(int(user)))
		a.Password = string(c.take(int(password)))
		c.take(min(len(c.buf), int(-(user+password)%4)))
	}
}
