"""The environment and the agent of Tencent Kaiwu's Back to the Realm v1, over `realm`."""
