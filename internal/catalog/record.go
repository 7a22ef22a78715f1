package catalog

import "strings"

// Records have no name of their own. Their Name joins the values that tell one from another with
// a line feed, which no value holds, and is part of the stored form.

// NewRule returns the ChlAuth record for a channel profile. Two rules are the same record when
// they have the same profile and TYPE and match the same partners.
func NewRule(profile string, values map[string]Value) *Object {
	rule := New(ChlAuth, "").WithAll(values).With("CHLAUTH", profile)
	return rule.namedBy("CHLAUTH", "TYPE", "ADDRESS", "CLNTUSER", "QMNAME", "SSLPEER", "SSLCERTI")
}

// RuleProfile returns the channel profile of the ChlAuth record with this name.
func RuleProfile(name string) string {
	profile, _, _ := strings.Cut(name, "\n")
	return profile
}

// NewGrant returns the AuthRec record, with no authorities, of one entity on one profile.
// entityType is GROUP or PRINCIPAL.
func NewGrant(objectType, profile, entityType, entity string) *Object {
	grant := New(AuthRec, "").WithAll(map[string]Value{
		"OBJTYPE": {objectType}, "PROFILE": {profile}, "ENTTYPE": {entityType}, "ENTITY": {entity},
	})
	return grant.namedBy("OBJTYPE", "PROFILE", "ENTTYPE", "ENTITY")
}

// SplitGrantName returns what NewGrant was given for the record with this name.
func SplitGrantName(name string) (objectType, profile, entityType, entity string) {
	parts := append(strings.SplitN(name, "\n", 4), "", "", "")
	return parts[0], parts[1], parts[2], parts[3]
}

// RecordPrefix returns how the names of some records begin: those of the grants with this OBJTYPE and PROFILE, or of
// the rules with this profile and TYPE. It stops at the first part that is empty.
func RecordPrefix(parts ...string) (prefix string) {
	for _, part := range parts {
		if part == "" {
			break
		}
		prefix += part + "\n"
	}
	return prefix
}

func (o *Object) namedBy(attrs ...string) *Object {
	parts := make([]string, len(attrs))
	for i, attr := range attrs {
		parts[i] = o.Text(attr)
	}
	return o.Named(strings.Join(parts, "\n"))
}
