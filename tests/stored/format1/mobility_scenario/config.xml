<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE config SYSTEM "http://www.matsim.org/files/dtd/config_v2.dtd">
<config>
  <module name="controller">
    <param name="lastIteration" value="100"/>
  </module>
  <module name="network">
    <param name="inputNetworkFile" value="network.xml.gz"/>
  </module>
  <module name="plans">
    <param name="inputPlansFile" value="plans.xml.gz"/>
  </module>
  <module name="qsim">
    <param name="endTime" value="36:00:00"/>
    <param name="flowCapacityFactor" value="0.1"/>
    <param name="storageCapacityFactor" value="0.1778279410038923"/>
  </module>
  <module name="replanning">
    <param name="fractionOfIterationsToDisableInnovation" value="0.8"/>
    <parameterset type="strategysettings">
      <param name="strategyName" value="ChangeExpBeta"/>
      <param name="weight" value="0.7"/>
    </parameterset>
    <parameterset type="strategysettings">
      <param name="strategyName" value="ReRoute"/>
      <param name="weight" value="0.1"/>
    </parameterset>
    <parameterset type="strategysettings">
      <param name="strategyName" value="TimeAllocationMutator_ReRoute"/>
      <param name="weight" value="0.1"/>
    </parameterset>
    <parameterset type="strategysettings">
      <param name="strategyName" value="SubtourModeChoice"/>
      <param name="weight" value="0.1"/>
    </parameterset>
    <parameterset type="strategysettings">
      <param name="strategyName" value="ChangeExpBeta"/>
      <param name="weight" value="0.7"/>
      <param name="subpopulation" value="fixed_mode"/>
    </parameterset>
    <parameterset type="strategysettings">
      <param name="strategyName" value="ReRoute"/>
      <param name="weight" value="0.1"/>
      <param name="subpopulation" value="fixed_mode"/>
    </parameterset>
    <parameterset type="strategysettings">
      <param name="strategyName" value="TimeAllocationMutator_ReRoute"/>
      <param name="weight" value="0.1"/>
      <param name="subpopulation" value="fixed_mode"/>
    </parameterset>
  </module>
  <module name="scoring">
    <parameterset type="scoringParameters">
      <parameterset type="modeParams">
        <param name="mode" value="car"/>
        <param name="constant" value="-0.7"/>
        <param name="marginalUtilityOfTraveling_util_hr" value="-2.0"/>
        <param name="monetaryDistanceRate" value="-0.0002"/>
      </parameterset>
      <parameterset type="modeParams">
        <param name="mode" value="pt"/>
        <param name="constant" value="-1.5"/>
        <param name="marginalUtilityOfTraveling_util_hr" value="-2.0"/>
        <param name="monetaryDistanceRate" value="-5e-05"/>
      </parameterset>
      <parameterset type="modeParams">
        <param name="mode" value="bike"/>
        <param name="constant" value="-1.3"/>
        <param name="marginalUtilityOfTraveling_util_hr" value="-4.0"/>
        <param name="monetaryDistanceRate" value="0"/>
      </parameterset>
      <parameterset type="modeParams">
        <param name="mode" value="walk"/>
        <param name="constant" value="0"/>
        <param name="marginalUtilityOfTraveling_util_hr" value="0"/>
        <param name="monetaryDistanceRate" value="0"/>
      </parameterset>
      <parameterset type="activityParams">
        <param name="activityType" value="home"/>
        <param name="typicalDuration" value="12:00:00"/>
      </parameterset>
      <parameterset type="activityParams">
        <param name="activityType" value="work"/>
        <param name="typicalDuration" value="08:00:00"/>
        <param name="openingTime" value="06:00:00"/>
        <param name="latestStartTime" value="10:00:00"/>
        <param name="closingTime" value="20:00:00"/>
      </parameterset>
      <parameterset type="activityParams">
        <param name="activityType" value="education"/>
        <param name="typicalDuration" value="06:00:00"/>
        <param name="openingTime" value="07:30:00"/>
        <param name="latestStartTime" value="09:30:00"/>
        <param name="closingTime" value="19:00:00"/>
      </parameterset>
      <parameterset type="activityParams">
        <param name="activityType" value="shopping"/>
        <param name="typicalDuration" value="01:00:00"/>
        <param name="openingTime" value="08:00:00"/>
        <param name="closingTime" value="21:00:00"/>
      </parameterset>
      <parameterset type="activityParams">
        <param name="activityType" value="leisure"/>
        <param name="typicalDuration" value="02:00:00"/>
        <param name="openingTime" value="08:00:00"/>
        <param name="closingTime" value="24:00:00"/>
      </parameterset>
      <parameterset type="activityParams">
        <param name="activityType" value="other"/>
        <param name="typicalDuration" value="01:00:00"/>
        <param name="openingTime" value="07:00:00"/>
        <param name="closingTime" value="21:00:00"/>
      </parameterset>
    </parameterset>
  </module>
  <module name="subtourModeChoice">
    <param name="considerCarAvailability" value="true"/>
  </module>
</config>
