package config

import (
	"reflect"
	"strings"
	"testing"
)

func readCluster(text string) (*QueueManager, error) {
	f, err := parseIni("/qmgrs/QM1/qm.ini", []byte(text))
	if err != nil {
		return nil, err
	}
	return f.queueManager()
}

func TestAutoCluster(t *testing.T) {
	qm, err := readCluster("autocluster:\r\n type = UNIFORM\r\n Repository2Conname=b(1),c(2)\r\n " +
		"Repository2Name=QM2\r\n ClusterName=C\r\n SteerQueues=A, B.*\r\n")
	want := &AutoCluster{Name: "C", Repositories: []Repository{{"QM2", "b(1),c(2)"}}, SteerQueues: []string{"A", "B.*"}}
	if err != nil || !reflect.DeepEqual(qm.AutoCluster, want) || qm.AutoConfig.Inserts["AUTOCL"] != "C" {
		t.Fatalf("%+v, %v", qm, err)
	}
	const sound = "Type=Uniform\nClusterName=C\n"
	for keys, complaint := range map[string]string{
		"ClusterName=C":                 "add Type=Uniform",
		"Type=Mixed":                    "the only type",
		"Type=Uniform":                  "no ClusterName",
		"Type=Uniform\nClusterName=a b": "use up to 48",
		sound + "Repository1Name=A":     "give both",
		sound + "Repository1Conname=a":  "give both",
		sound + "SteerQueues=A*B":       "may end in *",
		sound + "Repository1Name=A\nRepository1Conname=a(x)":                                       "Repository1Conname",
		sound + "Repository1Name=A\nRepository1Conname=a\nRepository2Name=A\nRepository2Conname=b": "both repositories",
	} {
		if _, err := readCluster("AutoCluster:\n" + keys); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%q: %v", keys, err)
		}
	}
}
