"""Finding an object's resource in the cloud, and making sure that it is the right one."""
