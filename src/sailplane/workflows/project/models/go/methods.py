"""The methods of generated Go types. `$type` stands for the type's name."""

from string import Template

VALID = Template("""\
// Valid reports whether the value is one of the type's constants.
func (e $type) Valid() bool {
	switch e {
	case $values:
		return true
	}
	return false
}
""")

UNION = Template("""\
type $type struct {
	union json.RawMessage
}

func (t $type) MarshalJSON() ([]byte, error) {
	return t.union.MarshalJSON()
}

func (t *$type) UnmarshalJSON(b []byte) error {
	return t.union.UnmarshalJSON(b)
}
""")

VARIANT = Template("""\
type $variant = $scalar

func (t $type) As$variant() ($variant, error) {
	var v $variant
	err := json.Unmarshal(t.union, &v)
	return v, err
}

func (t *$type) From$variant(v $variant) (err error) {
	t.union, err = json.Marshal(v)
	return err
}

func (t *$type) Merge$variant(v $variant) error {
	return t.From$variant(v)
}
""")

OPEN_NAMES = ("AdditionalProperties", "Get", "Set", "MarshalJSON", "UnmarshalJSON")
OPEN = Template("""\
func (a $type) Get(name string) (value interface{}, found bool) {
	value, found = a.AdditionalProperties[name]
	return value, found
}

func (a *$type) Set(name string, value interface{}) {
	if a.AdditionalProperties == nil {
		a.AdditionalProperties = map[string]interface{}{}
	}
	a.AdditionalProperties[name] = value
}

func (a $type) MarshalJSON() ([]byte, error) {
	type declared $type
	b, err := json.Marshal(declared(a))
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(b, &fields); err != nil {
		return nil, err
	}
	for name, value := range a.AdditionalProperties {
		if fields[name], err = json.Marshal(value); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

func (a *$type) UnmarshalJSON(b []byte) error {
	type declared $type
	if err := json.Unmarshal(b, (*declared)(a)); err != nil {
		return err
	}
	if err := json.Unmarshal(b, &a.AdditionalProperties); err != nil {
		return err
	}
	for _, name := range []string{$keys} {
		delete(a.AdditionalProperties, name)
	}
	return nil
}
""")
"""For a struct that also keeps the fields that it does not declare."""
