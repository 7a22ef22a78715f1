package uptime

import (
	"strconv"
	"testing"
	"time"
)

func TestTimeIsMeasuredOnlyFromBootsThatAreKnown(t *testing.T) {
	var c Clock
	own, other := c.Read(), Reading{"other", 100 * time.Hour}
	if _, known := new(Clock).Since(own); !known {
		t.Error("another process does not know this boot")
	}
	if _, known := c.Since(Reading{own.Boot, own.Uptime + 1000*time.Hour}); known {
		t.Error("an uptime that this boot has yet to reach is taken for its own")
	}
	if _, known := c.Since(other); known {
		t.Error("a boot is known before it has been heard from")
	}
	c.Hear(Reading{other.Boot, 103 * time.Hour})
	passed, known := c.Since(other)
	if most := 3*time.Hour + c.Read().Uptime - own.Uptime; !known || passed < 3*time.Hour || passed > most {
		t.Errorf("%v have passed (known: %v), want three hours", passed, known)
	}
	for i := range maxBoots {
		c.Hear(Reading{Boot: strconv.Itoa(i)})
	}
	if _, known := c.Since(other); known {
		t.Error("the boots have no bound")
	}
}
