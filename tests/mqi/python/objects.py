"""Defines, alters, lists and deletes an object of each type with pymqi's PCFExecute, and prints each type."""
import pymqi
from pymqi import CMQC, CMQCFC, CMQXC


def channel(kind, **more):
    needed = {getattr(CMQCFC, 'MQCACH_' + name): value for name, value in more.items()}
    return 'CHANNEL', CMQCFC.MQCACH_CHANNEL_NAME, CMQCFC.MQCACH_DESC, {CMQCFC.MQIACH_CHANNEL_TYPE: kind, **needed}


PARTNER = b'127.0.0.1(1414)'
# The noun of the commands, the parameter that names an object, one to change, and those that the type needs.
TYPES = [
    *[('Q', CMQC.MQCA_Q_NAME, CMQC.MQCA_Q_DESC, {CMQC.MQIA_Q_TYPE: kind})
      for kind in (CMQC.MQQT_LOCAL, CMQC.MQQT_MODEL, CMQC.MQQT_ALIAS, CMQC.MQQT_REMOTE)],
    *[channel(kind) for kind in (CMQXC.MQCHT_SVRCONN, CMQXC.MQCHT_RECEIVER, CMQXC.MQCHT_CLUSRCVR)],
    *[channel(kind, CONNECTION_NAME=PARTNER)
      for kind in (CMQXC.MQCHT_CLNTCONN, CMQXC.MQCHT_REQUESTER, CMQXC.MQCHT_CLUSSDR)],
    *[channel(kind, CONNECTION_NAME=PARTNER, XMIT_Q_NAME=b'XMITQ')
      for kind in (CMQXC.MQCHT_SENDER, CMQXC.MQCHT_SERVER)],
    *[('AUTH_INFO', CMQC.MQCA_AUTH_INFO_NAME, CMQC.MQCA_AUTH_INFO_DESC, {CMQC.MQIA_AUTH_INFO_TYPE: kind})
      for kind in (1, 2, 3, 4)],
    ('LISTENER', CMQCFC.MQCACH_LISTENER_NAME, CMQCFC.MQCACH_LISTENER_DESC,
     {CMQCFC.MQIACH_XMIT_PROTOCOL_TYPE: CMQXC.MQXPT_TCP}),
    ('NAMELIST', CMQC.MQCA_NAMELIST_NAME, CMQC.MQCA_NAMELIST_DESC, {}),
    ('PROCESS', CMQC.MQCA_PROCESS_NAME, CMQC.MQCA_PROCESS_DESC, {}),
    ('SERVICE', CMQC.MQCA_SERVICE_NAME, CMQC.MQCA_SERVICE_DESC, {}),
    ('TOPIC', CMQC.MQCA_TOPIC_NAME, CMQC.MQCA_TOPIC_DESC, {CMQC.MQCA_TOPIC_STRING: b'prices'}),
    ('COMM_INFO', CMQC.MQCA_COMM_INFO_NAME, CMQC.MQCA_COMM_INFO_DESC, {}),
    ('SUBSCRIPTION', CMQCFC.MQCACF_SUB_NAME, CMQCFC.MQCACF_SUB_USER_DATA,
     {CMQC.MQCA_TOPIC_STRING: b'prices', CMQCFC.MQIACF_DESTINATION_CLASS: CMQC.MQDC_MANAGED}),
]

manager = pymqi.connect('QM1')
assert manager.is_connected
pcf = pymqi.PCFExecute(manager)
for noun, key, text, needed in TYPES:
    create, change, inquire, delete = (getattr(pcf, f'MQCMD_{verb}_{noun}')
                                       for verb in ('CREATE', 'CHANGE', 'INQUIRE', 'DELETE'))
    create({key: b'MINE.1', **needed})
    change({key: b'MINE.1', **needed, text: b"it's mine"})
    [found] = inquire({key: b'MINE.*'})
    assert found[key].rstrip(b' \0') == b'MINE.1' and found[text].rstrip(b' \0') == b"it's mine", found
    delete({key: b'MINE.1'})
    try:
        inquire({key: b'MINE.*'})
    except pymqi.MQMIError as e:
        assert e.reason in (CMQC.MQRC_UNKNOWN_OBJECT_NAME, CMQC.MQRC_NO_SUBSCRIPTION), e
        print(noun)
manager.disconnect()
