package clientcmd

import "testing"

func TestAChannelWithACipherSpecIsNeverDialledInPlainText(t *testing.T) {
	for _, repository := range []string{"", " ", "''", "\u00a0", "\f", "keys"} {
		t.Setenv("MQSSLKEYR", repository)
		options, err := dumpConnection("DEFINE CHANNEL(C) CHLTYPE(CLNTCONN) CONNAME('127.0.0.1(1)') SSLCIPH(ANY)")
		if wanted := repository == "keys"; (err == nil) != wanted || wanted && options.KeyRepository.Path != repository {
			t.Errorf("MQSSLKEYR=%q gives %+v, %v", repository, options.KeyRepository, err)
		}
	}
}
