// The parts of the X/Open XA interface that the switch needs.
#ifndef XA_H
#define XA_H

enum { XID_DATA_SIZE = 128, XID_PART_SIZE = 64 };

struct xid {
  long format, gtrid_length, bqual_length;
  char data[XID_DATA_SIZE];
};

struct xa_switch {
  char name[32];
  long flags, version;
  int (*open)(char *info, int rmid, long flags);
  int (*close)(char *info, int rmid, long flags);
  int (*start)(struct xid *, int rmid, long flags);
  int (*end)(struct xid *, int rmid, long flags);
  int (*rollback)(struct xid *, int rmid, long flags);
  int (*prepare)(struct xid *, int rmid, long flags);
  int (*commit)(struct xid *, int rmid, long flags);
  int (*recover)(struct xid *, long count, int rmid, long flags);
  int (*forget)(struct xid *, int rmid, long flags);
  int (*complete)(int *handle, int *result, int rmid, long flags);
};

enum { XAER_RMFAIL = -7, XAER_PROTO, XAER_INVAL, XAER_NOTA, XAER_RMERR, XAER_ASYNC, XA_OK = 0 };

#define TMNOMIGRATE 0x00000002L
#define TMENDRSCAN 0x00800000L
#define TMSTARTRSCAN 0x01000000L
#define TMSUCCESS 0x04000000L
#define TMONEPHASE 0x40000000L
#define TMASYNC 0x80000000L

__attribute__((visibility("default"))) extern struct xa_switch MQRMIXASwitch, MQRMIXASwitchDynamic;

#endif
