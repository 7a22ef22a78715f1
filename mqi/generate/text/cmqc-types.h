#define MQENTRY
#define MQPOINTER *
#define MQ_64_BIT

#if !defined(__LP64__)
#error "Troika's MQI is for 64-bit programs"
#endif

#define MQ_TYPE(definition, name) \
  typedef definition name;        \
  typedef name *P##name;          \
  typedef P##name *PP##name
MQ_TYPE(unsigned char, MQBYTE);
MQ_TYPE(char, MQCHAR);
MQ_TYPE(int, MQLONG);
MQ_TYPE(unsigned int, MQULONG);
MQ_TYPE(signed char, MQINT8);
MQ_TYPE(unsigned char, MQUINT8);
MQ_TYPE(short, MQINT16);
MQ_TYPE(unsigned short, MQUINT16);
MQ_TYPE(MQLONG, MQINT32);
MQ_TYPE(MQULONG, MQUINT32);
MQ_TYPE(long, MQINT64);
MQ_TYPE(unsigned long, MQUINT64);
MQ_TYPE(float, MQFLOAT32);
MQ_TYPE(double, MQFLOAT64);
MQ_TYPE(MQLONG, MQBOOL);
MQ_TYPE(MQLONG, MQHCONN);
MQ_TYPE(MQLONG, MQHOBJ);
MQ_TYPE(MQINT64, MQHMSG);
MQ_TYPE(MQLONG, MQPID);
MQ_TYPE(MQLONG, MQTID);
MQ_TYPE(void *, MQPTR);
#undef MQ_TYPE

#define MQ_ARRAY(element, size)            \
  typedef element element##size[size]; \
  typedef element##size *P##element##size
MQ_ARRAY(MQBYTE, 4);
MQ_ARRAY(MQBYTE, 8);
MQ_ARRAY(MQBYTE, 16);
MQ_ARRAY(MQBYTE, 24);
MQ_ARRAY(MQBYTE, 32);
MQ_ARRAY(MQBYTE, 40);
MQ_ARRAY(MQBYTE, 48);
MQ_ARRAY(MQBYTE, 128);
MQ_ARRAY(MQCHAR, 4);
MQ_ARRAY(MQCHAR, 8);
MQ_ARRAY(MQCHAR, 12);
MQ_ARRAY(MQCHAR, 16);
MQ_ARRAY(MQCHAR, 20);
MQ_ARRAY(MQCHAR, 28);
MQ_ARRAY(MQCHAR, 32);
MQ_ARRAY(MQCHAR, 48);
MQ_ARRAY(MQCHAR, 64);
MQ_ARRAY(MQCHAR, 128);
MQ_ARRAY(MQCHAR, 256);
MQ_ARRAY(MQCHAR, 264);
MQ_ARRAY(MQCHAR, 1024);
#undef MQ_ARRAY

typedef void *PMQVOID;
typedef PMQVOID *PPMQVOID;
typedef void *PMQFUNC;

