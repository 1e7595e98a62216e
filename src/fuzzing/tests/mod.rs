mod actions;
mod builds;
mod damage;
mod findings;
mod fixes;
mod safe_fixes;
mod secrets;
