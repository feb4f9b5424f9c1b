#include "collect/nvidia/helper.h"

int main() { return fleetlens::RunNvmlHelper(); }
