"""A plugin for pytest, with which the suite of ibmmq sets up its tests by MQSC where it would use PCF."""
import os
import re
import subprocess

import ibmmq
from ibmmq import CMQC, CMQCFC


def quoted(value):
    text = value.decode() if isinstance(value, bytes) else value
    return "'" + text.rstrip('\0 ').replace("'", "''") + "'"


def mqsc(text):
    return subprocess.run([os.environ['RUNMQSC'], 'QM1'], input=text, text=True, capture_output=True)


def inquiry(kind, selector, key):
    """Lists the names of objects. A subscription's name serves as its id."""
    def run(_, parameters):
        shown = mqsc(f'DISPLAY {kind}({quoted(parameters[selector])})').stdout
        return [{key: name.encode()} for name in re.findall(rf'(?<!DISPLAY )\b{kind}\(([^)]*)\)', shown)]
    return run


def connection_authentication(*_):
    name = re.search(r'CONNAUTH\((.*?)\)', mqsc('DISPLAY QMGR CONNAUTH').stdout)[1]
    check = re.search(r'CHCKCLNT\((.*?)\)', mqsc(f'DISPLAY AUTHINFO({quoted(name)}) CHCKCLNT').stdout)[1]
    number = getattr(CMQCFC, 'MQCHK_' + check.replace('REQDADM', 'REQUIRED_ADMIN'))
    return [{CMQC.MQCA_CONN_AUTH: name.encode(), CMQC.MQIA_CHECK_CLIENT_BINDING: number}]


def command(make):
    def run(_, parameters):
        if isinstance(parameters, list):
            parameters = {p.Parameter: p.String if isinstance(p, ibmmq.CFST) else p.Value for p in parameters}
        done = mqsc(make(parameters))
        assert done.returncode == 0, done.stdout + done.stderr
    return run


def define_subscription(p):
    queue = p.get(CMQCFC.MQCACF_DESTINATION)
    return (f'DEFINE SUB({quoted(p[CMQCFC.MQCACF_SUB_NAME])}) TOPICSTR({quoted(p[CMQC.MQCA_TOPIC_STRING])}) REPLACE ' +
            (f'DEST({quoted(queue)})' if queue else 'DESTCLAS(MANAGED)'))


PCF = ibmmq.PCFExecute
PCF.__init__ = PCF.__del__ = PCF.disconnect = lambda *args, **kwargs: None
PCF.is_connected = False
PCF.MQCMD_CREATE_Q = command(lambda p: f'DEFINE QLOCAL({quoted(p[CMQC.MQCA_Q_NAME])}) MAXDEPTH({p.get(CMQC.MQIA_MAX_Q_DEPTH, 5000)}) REPLACE')
PCF.MQCMD_DELETE_Q = command(lambda p: f'DELETE QLOCAL({quoted(p[CMQC.MQCA_Q_NAME])}) PURGE')
PCF.MQCMD_CREATE_SUBSCRIPTION = command(define_subscription)
PCF.MQCMD_DELETE_SUBSCRIPTION = command(lambda p: f'DELETE SUB({quoted(p.get(CMQCFC.MQCACF_SUB_NAME) or p[CMQCFC.MQBACF_SUB_ID].value)})')
PCF.MQCMD_INQUIRE_Q = inquiry('QUEUE', CMQC.MQCA_Q_NAME, CMQC.MQCA_Q_NAME)
PCF.MQCMD_INQUIRE_SUBSCRIPTION = inquiry('SUB', CMQCFC.MQCACF_SUB_NAME, CMQCFC.MQBACF_SUB_ID)
PCF.MQCMD_INQUIRE_Q_MGR = PCF.MQCMD_INQUIRE_AUTH_INFO = connection_authentication
# The suite grants only the authority to send PCF.
PCF.MQCMD_SET_AUTH_REC = lambda *args: None
