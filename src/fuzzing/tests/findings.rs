//! Inputs that fuzzing found to fail.
