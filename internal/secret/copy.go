package secret

import (
	"encoding/json"
	"reflect"
)

// Redacted returns a copy of original in which no text has a secret. It leaves alone named string types, which are
// codes, and the fields by which something is found or applied.
func Redacted[T any](r Redactor, original T) T {
	r.redact(reflect.ValueOf(&original).Elem())
	return original
}

func staysWhole(field string) bool {
	switch field {
	case "Patch", "Path", "RunID", "Snapshot", "ID", "CallID", "Schema", "Role", "Parent":
		return true
	}
	return false
}

// redact changes v, and nothing that v points to.
func (r Redactor) redact(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(r.nested(v.String()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(r.document(v.Bytes(), false))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !staysWhole(field.Name) {
				r.redact(value)
			}
		}
	case kind == reflect.Pointer:
		v.Set(r.copyOf(v.Elem()).Addr())
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(items, v) {
			r.redact(items.Index(i))
		}
		v.Set(items)
	case kind == reflect.Map:
		items := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			items.SetMapIndex(key, r.copyOf(value))
		}
		v.Set(items)
	}
}

func (r Redactor) copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	r.redact(own)
	return own
}
