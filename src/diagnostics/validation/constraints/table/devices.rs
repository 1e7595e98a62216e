//! Dynamic resource allocation.

use super::*;

table! {
    "DeviceClassSpec" { "selectors" => MostItems(32); "config" => MostItems(32); "extendedResourceName" => Across(device::extended_name); }
    "DeviceSelector" { "cel" => Required; }
    "CELDeviceSelector" { "expression" => Required, Longest(10 << 10), Across(expression::device_condition); }
    "DeviceClassConfiguration" "DeviceClaimConfiguration" { "opaque" => Required; }
    "OpaqueDeviceConfiguration" { "driver" => Required, Is(Driver); "parameters" => Required, Across(device::opaque_parameters); }

    // Claims
    "DeviceClaim" {
        "" => Across(device::claim);
        "requests" => UniqueBy("name"), MostItems(32);
        "constraints" => MostItems(32);
        "config" => MostItems(32);
    }
    "DeviceRequest" { "" => Across(device::request); "firstAvailable" => UniqueBy("name"), MostItems(8); }
    "DeviceRequest" "DeviceSubRequest" { "name" => Required, Is(DnsLabel); }
    "ExactDeviceRequest" "DeviceSubRequest" { "" => Across(device::exact_request); "selectors" => MostItems(32); }
    "DeviceConstraint" { "" => Across(device::constraint); }
    "DeviceConstraint" "DeviceClaimConfiguration" { "requests" => Unique; }
    "DeviceToleration" { "" => Across(device::toleration); "key" => Is(LabelKey); "effect" => Across(device::effect); }

    // Slices
    "ResourceSlice" { "spec" => Required; }
    "ResourceSliceSpec" {
        "" => Across(device::slice);
        "driver" => Required, Is(Driver);
        "pool" => Required;
        "devices" => UniqueBy("name"), MostItems(128);
        "sharedCounters" => UniqueBy("name");
    }
    "ResourcePool" { "name" => Required, Across(device::pool_name); "generation" => COUNT; "resourceSliceCount" => Required, ONE_OR_MORE; }
    "Device" "CounterSet" { "name" => Required, Is(DnsLabel); }
    "Device" "BasicDevice" {
        "" => Across(device::device);
        "attributes" => Across(device::attribute_names);
        "capacity" => Across(device::attribute_names);
        "consumesCounters" => UniqueBy("counterSet");
        "bindingConditions" => Is(LabelKey), Unique, MostItems(4);
        "bindingFailureConditions" => Is(LabelKey), Unique, MostItems(4);
    }
    "DeviceAttribute" { "" => Across(device::attribute); "string" => Longest(64); }
    "DeviceTaint" { "key" => Required, Is(LabelKey); "value" => Is(LabelValue); "effect" => Required, Across(device::effect); }
    "DeviceCounterConsumption" { "counterSet" => Required; }
    "CounterSet" "DeviceCounterConsumption" { "counters" => Required, Filled, Keys(DnsLabel); }
}
