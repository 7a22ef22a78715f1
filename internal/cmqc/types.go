package cmqc

// The elementary types, as a 64-bit C program has them in memory. A pointer is only a number here.
type (
	MQBYTE  = byte
	MQCHAR  = byte
	MQLONG  = int32
	MQINT64 = int64
	MQHOBJ  = int32
	MQHMSG  = int64

	MQPTR   = uint64
	PMQCHAR = uint64
	PMQAIR  = uint64
	PMQBNO  = uint64
	PMQCSP  = uint64
	PMQSCO  = uint64

	MQBYTE4   = [4]byte
	MQBYTE8   = [8]byte
	MQBYTE16  = [16]byte
	MQBYTE24  = [24]byte
	MQBYTE32  = [32]byte
	MQBYTE40  = [40]byte
	MQBYTE48  = [48]byte
	MQBYTE128 = [128]byte

	MQCHAR4    = [4]byte
	MQCHAR8    = [8]byte
	MQCHAR12   = [12]byte
	MQCHAR16   = [16]byte
	MQCHAR20   = [20]byte
	MQCHAR28   = [28]byte
	MQCHAR32   = [32]byte
	MQCHAR48   = [48]byte
	MQCHAR64   = [64]byte
	MQCHAR128  = [128]byte
	MQCHAR256  = [256]byte
	MQCHAR264  = [264]byte
	MQCHAR1024 = [1024]byte
)

const (
	zeros8  = "\x00\x00\x00\x00\x00\x00\x00\x00"
	zeros16 = zeros8 + zeros8
	zeros32 = zeros16 + zeros16
)

// MQCHARV is a string of any length, found by a pointer or by an offset from the start of its structure.
type MQCHARV struct {
	VSPtr     MQPTR
	VSOffset  MQLONG
	VSBufSize MQLONG
	VSLength  MQLONG
	VSCCSID   MQLONG
}

var MQCHARV_DEFAULT = MQCHARV{VSCCSID: MQCCSI_APPL}
