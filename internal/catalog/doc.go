// Package catalog owns a queue manager's object definitions: the object types, the one table
// that describes every attribute, the default objects, and the stored form of an object.
//
// Invariants:
//   - An Object is immutable, so it may be shared between goroutines without a lock.
//   - An object is stored by attribute name. An attribute that it lacks reads as the table's
//     default, so a release may add attributes without rewriting anything; a default in the
//     table therefore never changes. An attribute that the table lacks is carried along untouched.
//   - Every value of every attribute is in exactly one Class, and a value is in class Works only
//     if the queue manager acts on it.
package catalog
