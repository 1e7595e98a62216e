mod builds;
mod damage;
mod findings;
mod fixes;
