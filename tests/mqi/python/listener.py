"""Takes three messages by a callback, through the binding ibmmq, and prints them."""
import queue

import ibmmq as mq
from ibmmq import CMQC

arrived = queue.Queue()
qmgr = mq.connect('QM1')
orders = mq.Queue(qmgr, 'ORDERS', CMQC.MQOO_INPUT_SHARED | CMQC.MQOO_OUTPUT)
for body in (b'one', b'two', b'three'):
    orders.put(body)
orders.cb(cbd=mq.CBD(CallbackFunction=lambda **call: arrived.put(call['msg'])), gmo=mq.GMO(Options=CMQC.MQGMO_WAIT, WaitInterval=-1))
qmgr.ctl(CMQC.MQOP_START, mq.CTLO())
print(*(arrived.get().decode() for _ in range(3)))
qmgr.ctl(CMQC.MQOP_STOP, mq.CTLO())
qmgr.disconnect()
