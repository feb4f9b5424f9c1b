// Carries out a plan for credentials: runs the program, or asks the endpoint and STS.
#pragma once

#include <stop_token>

#include "aws/credential_plan.h"
#include "aws/credentials.h"
#include "aws/settings.h"
#include "aws/transport.h"

namespace fleetlens::aws {

Result<Credentials> FetchCredentials(const CredentialPlan& plan, const Settings& settings,
                                     Transport& transport, const std::stop_token& stop);

// The JSON that a credential_process, a container's endpoint and the metadata service give. An error names
// `origin`, and quotes nothing.
Result<Credentials> ParseCredentials(std::string_view json, const std::string& origin);

}  // namespace fleetlens::aws
