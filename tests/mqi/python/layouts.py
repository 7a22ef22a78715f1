"""Prints a C program that compiles only if the headers lay out each structure as the named binding packs it."""
import importlib
import struct
import sys

mq = importlib.import_module(sys.argv[1])
print('#include <cmqc.h>\n#include <cmqxc.h>\n#include <cmqcfc.h>')
for name in 'MD OD PMO GMO CD SCO SD SRO CMHO PD SMPO IMPO XQH TM TMC2 CFH CNO CSP BNO CBD CBC CTLO STS DLH MDE CIH IIH'.split():
    if not hasattr(mq, name):
        continue
    made = getattr(mq, name)()
    codes = ''
    for field, _, code, *_ in next(value for key, value in vars(made).items() if key.endswith('__list')):
        codes += code
        offset = struct.calcsize(codes) - struct.calcsize(code)
        if 'VS' in field:
            field = field.replace('VS', '.VS')
        elif code == 'P' and field in ('KeyRepoPassword', 'HTTPSKeyStore', 'CCDTUrl', 'CSPUserId', 'CSPPassword', 'InitialKey', 'Token'):
            field += 'Ptr'
        # ibmmq 2.1.2 keeps the padding of version 12 before the MQCD's last two fields, which libmqm-sys does not.
        if not field.lower().startswith(('pad', '_', 'reserved', 'quantum')):
            print(f'_Static_assert(offsetof(MQ{name}, {field}) == {offset}, "{name}.{field}");')
