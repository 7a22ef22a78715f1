"""Does with pymqi what c/mover.c does, on PYTHON.IN and PYTHON.OUT."""
import itertools
import select
import sys

import pymqi
from pymqi import CMQC


def move(number):
    try:
        got = source.get(20, pymqi.MD(), pymqi.GMO(Options=CMQC.MQGMO_SYNCPOINT | CMQC.MQGMO_WAIT, WaitInterval=-1))
        assert got == number, (got, number)
        target.put(got, pymqi.MD(Persistence=CMQC.MQPER_PERSISTENT), pymqi.PMO(Options=CMQC.MQPMO_SYNCPOINT))
        qmgr.commit()
        return True
    except pymqi.MQMIError as error:
        if error.reason != CMQC.MQRC_BACKED_OUT:
            raise
        qmgr.backout()
        return False


qmgr = pymqi.QueueManager(None)
qmgr.connect_with_options('QM1', opts=CMQC.MQCNO_RECONNECT)
source = pymqi.Queue(qmgr, 'PYTHON.IN', CMQC.MQOO_INPUT_SHARED | CMQC.MQOO_OUTPUT)
target = pymqi.Queue(qmgr, 'PYTHON.OUT', CMQC.MQOO_OUTPUT)
for n in itertools.count():
    if select.select([sys.stdin], [], [], 0)[0]:
        break
    source.put(b'%d' % n, pymqi.MD(Persistence=CMQC.MQPER_PERSISTENT), pymqi.PMO(Options=CMQC.MQPMO_NO_SYNCPOINT))
    while not move(b'%d' % n):
        pass
    print(n, flush=True)
qmgr.disconnect()
